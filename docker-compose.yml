# ogd on one machine, with all that it needs and example traffic.
#
#   docker compose up --build -d                  add --scale ogd=3 for three instances
#
#   http://localhost:9464   ogd's dashboard       localhost:9092   Kafka
#   http://localhost:3000   Grafana               localhost:6379   Redis
#   http://localhost:9090   Prometheus
#
# Nothing here asks for a password, so every port is bound to 127.0.0.1.
name: ogd

x-ogd: &ogd
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    OGD_BROKER: kafka:19092
    OGD_REDIS: redis://redis:6379/0
    OGD_LISTEN: 0.0.0.0:9464
    OGD_PUBLIC: "true" # to this network; the host comes in through the proxy
  volumes:
    - ./deploy/ogd.yaml:/etc/ogd/ogd.yaml:ro
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped

services:
  kafka:
    image: apache/kafka:4.2.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      # A client is sent on to the advertised address, so containers and the
      # host each need a listener of their own.
      KAFKA_LISTENERS: NETWORK://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: NETWORK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: NETWORK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NETWORK
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 6
      # A misspelt topic is an error, and no reader can create an output topic
      # before ogd does, with other settings.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_HEAP_OPTS: -Xms128m -Xmx512m
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      start_period: 2m
    stop_grace_period: 1m
    restart: unless-stopped

  redis:
    image: redis:8.8.3-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      # While Redis loads its file it answers LOADING, and redis-cli still exits with 0.
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  # No host port, which only one instance could hold. The image has the health check.
  ogd:
    <<: *ogd
    command: [serve, --config, /etc/ogd/ogd.yaml]
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    stop_grace_period: 30s

  producer:
    <<: *ogd
    command: [demo, --config, /etc/ogd/ogd.yaml, --for, 4h]
    depends_on:
      ogd: {condition: service_healthy}
    healthcheck: {disable: true}
    # It ends by itself, so that a stack which is left running does not fill the disk.
    restart: on-failure

  # One address for the dashboard and the API, however many instances run.
  proxy:
    image: caddy:2.11.4-alpine
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro"]
    # It does not wait for ogd to be ready, since the dashboard is what explains why it is not.
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/healthz"]
      interval: 10s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.13.5
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, promtool, check, ready]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.4.15
    environment:
      # Anyone may look, and nobody can log in with the default admin password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ogd.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/ogd.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/ogd.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/ogd.json:ro
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 1m
    restart: unless-stopped

# Redis holds offsets into Kafka's log: keep or remove those two together.
volumes:
  kafka:
  redis:
  prometheus:
