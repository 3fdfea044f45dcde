# As for apache/kafka, with the controller in a container of its own.
x-quorum: &quorum
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@controller:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  CLUSTER_ID: 4L6g3nShT-eMCtK--X86sw

x-broker: &broker
  image: odradek:local
  depends_on: [controller]
  healthcheck:
    test: /opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server localhost:19092 || exit 1
    interval: 2s
    retries: 40

x-broker-settings: &broker-settings
  <<: *quorum
  KAFKA_PROCESS_ROLES: broker
  KAFKA_LISTENERS: PLAINTEXT://:19092,PLAINTEXT_HOST://:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 2
  KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

services:
  controller:
    image: odradek:local
    environment:
      <<: *quorum
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: controller
      KAFKA_LISTENERS: CONTROLLER://:9093

  kafka-1:
    <<: *broker
    ports: ['127.0.0.1:19102:9092']
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-1:19092,PLAINTEXT_HOST://localhost:19102

  kafka-2:
    <<: *broker
    ports: ['127.0.0.1:19103:9092']
    command: /etc/kafka/docker/run
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-2:19092,PLAINTEXT_HOST://localhost:19103

  init:
    image: odradek:local
    depends_on:
      controller: { condition: service_healthy }
      kafka-1: { condition: service_healthy }
      kafka-2: { condition: service_healthy }
    command:
      - bash
      - -ec
      - |
        /opt/kafka/bin/kafka-metadata-quorum.sh --bootstrap-server kafka-1:19092 describe --status | grep 4L6g3nShT-eMCtK--X86sw
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka-1:19092 --create --topic orders --replication-factor 2
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka-1:19092 --list
