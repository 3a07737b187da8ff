# Kafka, Redis and every role on one host. docs/operations.md says how to start and scale it.
name: isyarat

x-role: &role
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-cpu}
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  configs:
    - source: settings
      target: /etc/isyarat.toml
  volumes:
    - data:/data
  environment: &environment
    ISYARAT_CONFIG: /etc/isyarat.toml
    ISYARAT_KAFKA_BROKERS: kafka:9092
    ISYARAT_REDIS_URL: redis://:${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}@redis:6379
    ISYARAT_MONITOR_LOG_FORMAT: json
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    volumes:
      - kafka:/var/lib/kafka/data
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --save, "300 1", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  news:
    <<: *role
    command: [produce, news]

  cameras:
    <<: *role
    profiles: [cameras]
    build:
      context: .
      args:
        EXTRAS: cpu,camera
    command: [produce, camera]

  market:
    <<: *role
    command: [process, market]
    # On a GPU: set EXTRAS=gpu in .env and `sentiment.device = "cuda"`, and add here:
    # gpus: all

  sign:
    <<: *role
    command: [process, sign]

  writer:
    <<: *role
    command: [consume, redis]

  webhooks:
    <<: *role
    profiles: [webhooks]
    command: [consume, webhook]

  web:
    <<: *role
    command: [serve]
    ports:
      - 127.0.0.1:8470:8470
    environment:
      <<: *environment
      ISYARAT_WEB_HOST: 0.0.0.0
      ISYARAT_WEB_SECRET: ${WEB_SECRET:?put WEB_SECRET in .env}

configs:
  settings:
    file: ./isyarat.toml

volumes:
  kafka:
  redis:
  data:
