# As for confluentinc/cp-kafka. `init` starts beside the broker, and does its own waiting.
services:
  zookeeper:
    image: zookeeper:3.9

  broker:
    image: odradek:local
    hostname: broker
    depends_on: [zookeeper]
    ports: ['127.0.0.1:19104:19104']
    volumes: ['data:/var/lib/kafka/data']
    environment:
      KAFKA_BROKER_ID: 1
      KAFKA_ZOOKEEPER_CONNECT: 'zookeeper:2181'
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://broker:29092,PLAINTEXT_HOST://localhost:19104
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_CONFLUENT_SUPPORT_METRICS_ENABLE: 'false'
      KAFKA_LOG4J_ROOT_LOGLEVEL: WARN
      KAFKA_HEAP_OPTS: -Xms256m -Xmx512m
      KAFKA_JMX_PORT: 9101
      KAFKA_JMX_HOSTNAME: localhost
    command: sh -c 'cub zk-ready zookeeper:2181 100 && exec /etc/confluent/docker/run'
    healthcheck:
      test: ['CMD', 'kafka-topics', '--bootstrap-server', 'broker:29092', '--list']
      interval: 2s
      retries: 40

  init:
    image: odradek:local
    depends_on: [broker]
    command:
      - bash
      - -ec
      - |
        cub kafka-ready -b broker:29092 1 100
        kafka-topics --create --if-not-exists --bootstrap-server broker:29092 --topic orders
        kafka-topics --list --bootstrap-server broker:29092

volumes:
  data:
