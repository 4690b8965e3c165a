streams:
  - name: example-abtest
    model:
      # The point is each variant's share of the visitors. The floor keeps every variant measured.
      coordinates: [a, b, c]
      set: {type: simplex, lower: 0.05}
      rule: {type: arms}
