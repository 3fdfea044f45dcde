# As for wurstmeister/kafka, whose scripts still went to ZooKeeper.
services:
  zookeeper:
    image: zookeeper:3.9

  kafka:
    image: odradek:local
    depends_on: [zookeeper]
    ports: ['127.0.0.1:19106:19106']
    volumes: ['data:/kafka']
    command: start-kafka.sh
    environment:
      KAFKA_ADVERTISED_HOST_NAME: localhost
      KAFKA_PORT: 19106
      KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
      KAFKA_ZOOKEEPER_CONNECTION_TIMEOUT_MS: 120000
      KAFKA_CREATE_TOPICS: 'orders:1:1'
    healthcheck:
      test: $$KAFKA_HOME/bin/kafka-topics.sh --zookeeper zookeeper:2181 --describe --topic orders
      interval: 2s
      retries: 40

  init:
    image: odradek:local
    depends_on:
      kafka: { condition: service_healthy }
    command:
      - bash
      - -ec
      - |
        kafka-topics.sh --zookeeper zookeeper:2181 --create --topic prices --partitions 1 --replication-factor 1
        kafka-topics.sh --zookeeper zookeeper:2181 --list

volumes:
  data:
