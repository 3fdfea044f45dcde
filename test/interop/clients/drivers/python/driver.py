"""The drivers of confluent-kafka and kafka-python. ../../clients.ts describes the command line."""

import sys
import threading

POLL_SECONDS = 0.2


class ConfluentKafka:
    def produce(self, servers, topic, codec, records):
        from confluent_kafka import Producer

        errors = []
        producer = Producer({"bootstrap.servers": servers, "compression.type": codec})
        for key, value in records:
            producer.produce(topic, value, key, on_delivery=lambda error, _: errors.append(error))
        producer.flush()
        if any(errors):
            sys.exit(f"Not delivered: {errors}")

    def consume(self, servers, topic, group, stopped):
        from confluent_kafka import Consumer

        consumer = Consumer({"bootstrap.servers": servers, "group.id": group, "auto.offset.reset": "earliest"})
        consumer.subscribe([topic])
        while not stopped.is_set():
            message = consumer.poll(POLL_SECONDS)
            if message is None:
                continue
            if message.error():
                print(message.error(), file=sys.stderr)
            else:
                show(message.key(), message.value())
        consumer.close()


class KafkaPython:
    def produce(self, servers, topic, codec, records):
        from kafka import KafkaProducer

        producer = KafkaProducer(bootstrap_servers=servers.split(","), compression_type=None if codec == "none" else codec)
        for delivery in [producer.send(topic, value, key) for key, value in records]:
            delivery.get()
        producer.close()

    def consume(self, servers, topic, group, stopped):
        from kafka import KafkaConsumer

        consumer = KafkaConsumer(topic, bootstrap_servers=servers.split(","), group_id=group, auto_offset_reset="earliest")
        # If its group forms before it knows the topic, it assigns itself nothing, and may stay that way.
        consumer.partitions_for_topic(topic)
        while not stopped.is_set():
            for messages in consumer.poll(timeout_ms=POLL_SECONDS * 1000).values():
                for message in messages:
                    show(message.key, message.value)
        consumer.close()


def show(key, value):
    print(f"{key.decode()}:{value.decode()}", flush=True)


def end_of_input():
    ended = threading.Event()

    def wait():
        sys.stdin.read()
        ended.set()

    threading.Thread(target=wait, daemon=True).start()
    return ended


def main(name, command, servers, topic, codec_or_group):
    client = {"confluent-kafka": ConfluentKafka, "kafka-python": KafkaPython}[name]()
    if command == "produce":
        records = [line.split(b":", 1) for line in sys.stdin.buffer.read().splitlines()]
        client.produce(servers, topic, codec_or_group, records)
    else:
        client.consume(servers, topic, codec_or_group, end_of_input())


main(*sys.argv[1:])
