streams:
  - name: demo-traffic
    model:
      coordinates: [eu, us, asia]
      set: {type: simplex, lower: 0.05}
      rule: {type: balance}
  - name: demo-abtest
    model:
      coordinates: [a, b, c]
      set: {type: simplex, lower: 0.02}
      rule: {type: arms}
  - name: demo-polls
    model:
      coordinates: [gallup, ipsos, morning_consult, rasmussen, you_gov]
      set: {type: simplex}
      loss: {type: squared}
