# A Kafka broker, and a service that follows one of its topics. docs/installing.md shows its use.
services:
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - messages:/var/lib/kafka/data
    # It is healthy once it has the topic, which Cutline never makes for a source.
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --create --if-not-exists --topic orders
      interval: 10s
      timeout: 30s
      retries: 12

  cutline:
    build: ../..
    command: run /etc/cutline/graph.yaml --store store --listen 0.0.0.0:7070 --token-file /run/secrets/token
    environment:
      BROKER: kafka:9092
    secrets: [token]
    volumes:
      - ./graph.yaml:/etc/cutline/graph.yaml:ro
      - store:/var/lib/cutline
    ports:
      - 127.0.0.1:7070:7070
    depends_on:
      kafka: {condition: service_healthy}
    restart: on-failure

secrets:
  token: {environment: CUTLINE_TOKEN}

volumes:
  messages:
  store:
