streams:
  - name: example-traffic
    model:
      # The point is each backend's share of the requests.
      coordinates: [eu, us, asia]
      set: {type: simplex, lower: 0.05}
      rule: {type: balance}
