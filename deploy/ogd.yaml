# The config of docker-compose.yml, which sets these variables in its
# containers. The defaults reach the same servers from the host.
kafka:
  brokers: ["${OGD_BROKER:-127.0.0.1:9092}"]
  group: ogd
redis:
  url: ${OGD_REDIS:-redis://127.0.0.1:6379/0}
http:
  listen: ${OGD_LISTEN:-127.0.0.1:9464}
  public: ${OGD_PUBLIC:-false}

# The example producer feeds these three. Add yours beside them.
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
