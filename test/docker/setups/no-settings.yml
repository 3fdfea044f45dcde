# As for apache/kafka. The broker advertises localhost, so `init` shares its network.
services:
  kafka:
    image: odradek:local
    ports: ['127.0.0.1:9092:9092']
    healthcheck:
      test: ./opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server localhost:9092 > /dev/null 2>&1
      interval: 2s
      retries: 40

  init:
    image: odradek:local
    network_mode: service:kafka
    depends_on:
      kafka: { condition: service_healthy }
    working_dir: /opt/kafka/bin
    command:
      - sh
      - -ec
      - |
        ./kafka-topics.sh --bootstrap-server :9092 --create --topic orders
        ./kafka-topics.sh --bootstrap-server :9092 --list
