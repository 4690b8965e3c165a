streams:
  - name: example-budget
    model:
      # The point is the most that a campaign pays for a click, as a share of the click's worth.
      coordinates: [multiplier]
      set: {type: box, lower: 0, upper: 1}
      start: [0.5] # spends the budget if clicks cost what was planned
