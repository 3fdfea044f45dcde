# As docker-compose.yml, with three ZooKeeper nodes, of which any one may fail:
#   docker compose -f docker-compose.ensemble.yml up --build --wait
name: odradek-ensemble

x-zookeeper: &zookeeper
  image: zookeeper:3.9
  # A dead node's name is passed to the host's DNS. Offline, waiting for that would stall the election.
  dns_opt: ['timeout:1', 'attempts:1']
  dns_search: .
  healthcheck:
    test: echo srvr | nc -w 2 localhost 2181 | grep Mode
    interval: 2s
    start_period: 60s

x-zookeeper-settings: &zookeeper-settings
  ZOO_SERVERS: >-
    server.1=zookeeper1:2888:3888;2181
    server.2=zookeeper2:2888:3888;2181
    server.3=zookeeper3:2888:3888;2181
  ZOO_ADMINSERVER_ENABLED: 'false'
  ZOO_AUTOPURGE_PURGEINTERVAL: 1

x-broker: &broker
  image: odradek:local
  pull_policy: never
  stop_grace_period: 60s
  depends_on:
    zookeeper1: { condition: service_healthy }
    zookeeper2: { condition: service_healthy }
    zookeeper3: { condition: service_healthy }

x-broker-settings: &broker-settings
  KAFKA_ZOOKEEPER_CONNECT: zookeeper1:2181,zookeeper2:2181,zookeeper3:2181
  # Long enough to sit out the ensemble's own election.
  KAFKA_ZOOKEEPER_SESSION_TIMEOUT_MS: 18000
  KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 3
  KAFKA_MIN_INSYNC_REPLICAS: 2

services:
  zookeeper1:
    <<: *zookeeper
    environment: { <<: *zookeeper-settings, ZOO_MY_ID: 1 }
    ports: ['127.0.0.1:2181:2181']
    volumes: ['zookeeper1-data:/data', 'zookeeper1-log:/datalog']

  zookeeper2:
    <<: *zookeeper
    environment: { <<: *zookeeper-settings, ZOO_MY_ID: 2 }
    ports: ['127.0.0.1:2182:2181']
    volumes: ['zookeeper2-data:/data', 'zookeeper2-log:/datalog']

  zookeeper3:
    <<: *zookeeper
    environment: { <<: *zookeeper-settings, ZOO_MY_ID: 3 }
    ports: ['127.0.0.1:2183:2181']
    volumes: ['zookeeper3-data:/data', 'zookeeper3-log:/datalog']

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

volumes:
  zookeeper1-data:
  zookeeper1-log:
  zookeeper2-data:
  zookeeper2-log:
  zookeeper3-data:
  zookeeper3-log:
  kafka1:
  kafka2:
  kafka3:
