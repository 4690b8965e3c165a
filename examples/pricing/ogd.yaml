streams:
  - name: example-pricing
    model:
      coordinates: [price]
      set: {type: box, lower: 10, upper: 50}
      rule: {type: bandit}
