kafka: {brokers: ["localhost:9092"]}
redis: {url: "redis://localhost:6379/0"}
streams:
  - name: routing
    model:
      coordinates: [eu, us, asia]
      set: {type: simplex, lower: 0.05}
      rule: {type: balance}
