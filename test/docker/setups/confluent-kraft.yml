# As for confluentinc/cp-kafka before 7.4, which had to be told to format its storage.
services:
  kafka:
    image: odradek:local
    ports: ['127.0.0.1:19101:9092']
    volumes: ['data:/tmp/kraft-combined-logs']
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://kafka:29092,CONTROLLER://kafka:29093,PLAINTEXT_HOST://0.0.0.0:9092
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:29092,PLAINTEXT_HOST://localhost:19101
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /tmp/kraft-combined-logs
    command:
      - bash
      - -ec
      - |
        sed -i '/KAFKA_ZOOKEEPER_CONNECT/d' /etc/confluent/docker/configure
        id=$$(kafka-storage random-uuid)
        echo "Chosen id: $$id"
        echo "kafka-storage format --ignore-formatted -t $$id -c /etc/kafka/kafka.properties" >> /etc/confluent/docker/ensure
        exec /etc/confluent/docker/run
    healthcheck:
      test: nc -z localhost 9092
      interval: 1s
      retries: 80

  init:
    image: odradek:local
    depends_on:
      kafka: { condition: service_healthy }
    entrypoint: ['/bin/sh', '-ec']
    command:
      - |
        kafka-topics --bootstrap-server kafka:29092 --create --if-not-exists --topic orders --replication-factor 1 --partitions 1
        kafka-configs --bootstrap-server kafka:29092 --alter --entity-type topics --entity-name orders --add-config retention.ms=3600000
        kafka-topics --bootstrap-server kafka:29092 --list

volumes:
  data:
