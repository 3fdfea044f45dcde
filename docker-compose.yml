# Three brokers and ZooKeeper: docker compose up --build --wait
# From the host, bootstrap at localhost:9092; from a container on this network, at kafka1:19092.
# The dashboard is at http://127.0.0.1:9400.
name: odradek

x-broker: &broker
  image: odradek:local
  pull_policy: never
  stop_grace_period: 60s
  depends_on:
    zookeeper: { condition: service_healthy }

x-broker-settings: &broker-settings
  KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
  KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 3
  KAFKA_MIN_INSYNC_REPLICAS: 2

services:
  zookeeper:
    image: zookeeper:3.9
    environment:
      ZOO_ADMINSERVER_ENABLED: 'false'
      ZOO_AUTOPURGE_PURGEINTERVAL: 1
    ports: ['127.0.0.1:2181:2181']
    volumes: ['zookeeper-data:/data', 'zookeeper-log:/datalog']
    healthcheck:
      test: echo srvr | nc -w 2 localhost 2181 | grep Mode
      interval: 2s
      start_period: 60s

  kafka1:
    <<: *broker
    build: .
    environment:
      <<: *broker-settings
      KAFKA_BROKER_ID: 1
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka1:19092,HOST://localhost:9092
    ports: ['127.0.0.1:9092:9092', '127.0.0.1:9404:9404']
    volumes: ['kafka1:/var/lib/kafka/data']

  kafka2:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_BROKER_ID: 2
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka2:19092,HOST://localhost:9093
    ports: ['127.0.0.1:9093:9092', '127.0.0.1:9405:9404']
    volumes: ['kafka2:/var/lib/kafka/data']

  kafka3:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_BROKER_ID: 3
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka3:19092,HOST://localhost:9094
    ports: ['127.0.0.1:9094:9092', '127.0.0.1:9406:9404']
    volumes: ['kafka3:/var/lib/kafka/data']

  dashboard:
    image: odradek:local
    pull_policy: never
    command: odradek dashboard --zookeeper zookeeper:2181 --allow-load --in-container
    ports: ['127.0.0.1:9400:9400']
    depends_on:
      zookeeper: { condition: service_healthy }
    healthcheck:
      test: ['CMD', 'bash', '-c', ': </dev/tcp/127.0.0.1/9400']

volumes:
  zookeeper-data:
  zookeeper-log:
  kafka1:
  kafka2:
  kafka3:
