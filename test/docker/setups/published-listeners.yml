# Each broker has one listener, which advertises a port of the host. Only a client on the host reaches them all.
x-broker: &broker
  image: odradek:local
  depends_on: [zookeeper]

x-settings: &settings
  KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
  KAFKA_ZOOKEEPER_CONNECTION_TIMEOUT_MS: 120000
  KAFKA_LISTENERS: PLAINTEXT://:9092
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 2
  KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

services:
  zookeeper:
    image: zookeeper:3.9

  kafka-1:
    <<: *broker
    ports: ['127.0.0.1:19107:9092']
    environment:
      <<: *settings
      KAFKA_BROKER_ID: 1
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://localhost:19107

  kafka-2:
    <<: *broker
    ports: ['127.0.0.1:19108:9092']
    environment:
      <<: *settings
      KAFKA_BROKER_ID: 2
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://localhost:19108

  init:
    image: odradek:local
    network_mode: host
    depends_on:
      kafka-1: { condition: service_healthy }
      kafka-2: { condition: service_healthy }
    command:
      - sh
      - -ec
      - |
        kafka-topics --bootstrap-server localhost:19107 --create --topic orders --replication-factor 2
        kafka-topics --bootstrap-server localhost:19107 --list
