streams:
  - name: demo-traffic
    model:
      coordinates: [eu, us, asia]
      set: {type: simplex, lower: 0.05}
  - name: demo-polls
    model:
      coordinates: [gallup, ipsos, morning_consult, rasmussen, you_gov]
      set: {type: simplex}
      loss: {type: squared}
