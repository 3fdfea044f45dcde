# As for bitnami/kafka, whose user is 1001.
services:
  kafka:
    image: odradek:local
    user: '1001'
    ports: ['127.0.0.1:19105:9094']
    volumes: ['data:/bitnami']
    entrypoint: /opt/bitnami/scripts/kafka/entrypoint.sh
    command: /opt/bitnami/scripts/kafka/run.sh
    environment:
      - KAFKA_CFG_NODE_ID=0
      - KAFKA_CFG_PROCESS_ROLES=controller,broker
      - KAFKA_CFG_CONTROLLER_QUORUM_VOTERS=0@kafka:9093
      - KAFKA_CFG_CONTROLLER_LISTENER_NAMES=CONTROLLER
      - KAFKA_CFG_LISTENERS=PLAINTEXT://:9092,CONTROLLER://:9093,EXTERNAL://:9094
      - KAFKA_CFG_ADVERTISED_LISTENERS=PLAINTEXT://kafka:9092,EXTERNAL://localhost:19105
      - KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP=CONTROLLER:PLAINTEXT,EXTERNAL:PLAINTEXT,PLAINTEXT:PLAINTEXT
      - KAFKA_CFG_GROUP_INITIAL_REBALANCE_DELAY_MS=0
    healthcheck:
      test: kafka-topics.sh --list --bootstrap-server localhost:9092
      interval: 2s
      retries: 40

  init:
    image: odradek:local
    depends_on:
      kafka: { condition: service_healthy }
    entrypoint: ['/bin/bash', '-ec']
    command:
      - |
        /opt/bitnami/kafka/bin/kafka-topics.sh --create --if-not-exists --topic orders --bootstrap-server kafka:9092
        kafka-topics.sh --list --bootstrap-server kafka:9092

volumes:
  data:
