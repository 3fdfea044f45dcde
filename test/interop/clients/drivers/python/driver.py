"""The drivers of confluent-kafka and kafka-python. ../../clients.ts describes the command line."""

import json
import logging
import os
import random
import sys
import threading
import time

POLL_SECONDS = 0.2
ABORT_CHANCE = 0.3
USES_WORKAROUNDS = os.environ.get("ODRADEK_TEST_WORKAROUNDS") != "off"


class ConfluentKafka:
    def __init__(self, settings):
        self.settings = settings

    def config(self, servers, more):
        return {**self.settings, "bootstrap.servers": servers, **more}

    def produce(self, servers, topic, codec, records):
        from confluent_kafka import Producer

        errors = []
        producer = Producer(self.config(servers, {"compression.type": codec}))
        for key, value in records:
            producer.produce(topic, value, key, on_delivery=lambda error, _: errors.append(error))
        producer.flush()
        if any(errors):
            sys.exit(f"Not delivered: {errors}")

    def consume(self, servers, topic, group, stopped):
        from confluent_kafka import Consumer

        consumer = Consumer(self.config(servers, {"group.id": group, "auto.offset.reset": "earliest"}))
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

    def transform(self, servers, topic, name, stopped):
        from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition

        group = {"group.id": name, "auto.offset.reset": "earliest", "enable.auto.commit": False}
        consumer = Consumer(self.config(servers, group))
        producer = Producer(self.config(servers, {"transactional.id": name}))

        def retrying(call, *args):
            while True:
                try:
                    return call(*args)
                except KafkaException as error:
                    if not error.args[0].retriable():
                        raise

        def try_to_commit(messages):
            ends = {}
            for message in messages:
                producer.produce(name, message.value().upper(), message.key())
                ends[message.partition()] = message.offset() + 1
            offsets = [TopicPartition(topic, partition, end) for partition, end in ends.items()]
            retrying(producer.send_offsets_to_transaction, offsets, consumer.consumer_group_metadata())
            # An abort would drop what is still queued, and the broker would have nothing to hide.
            producer.flush()
            if random.random() < ABORT_CHANCE:
                return False
            retrying(producer.commit_transaction)
            return True

        def committed():
            """It fails while the group's coordinator moves, with errors that are not marked as retriable."""
            while True:
                try:
                    return consumer.committed(consumer.assignment())
                except KafkaException as error:
                    if not USES_WORKAROUNDS:
                        raise
                    print(error, file=sys.stderr)
                    time.sleep(POLL_SECONDS)

        def rewind():
            for position in committed():
                if position.error:
                    raise KafkaException(position.error)
                if position.offset < 0:
                    position.offset = OFFSET_BEGINNING
                consumer.seek(position)

        retrying(producer.init_transactions)
        consumer.subscribe([topic])
        while not stopped.is_set():
            polled = consumer.consume(1, POLL_SECONDS) + consumer.consume(500, 0)
            for message in polled:
                if message.error():
                    print(message.error(), file=sys.stderr)
            messages = [message for message in polled if not message.error()]
            if not messages:
                continue
            producer.begin_transaction()
            try:
                if try_to_commit(messages):
                    continue
            except KafkaException as error:
                if not error.args[0].txn_requires_abort():
                    raise
                print(error, file=sys.stderr)
            retrying(producer.abort_transaction)
            rewind()
        consumer.close()


class KafkaPython:
    NAMES = {
        "sasl.mechanisms": "sasl_mechanism",
        "sasl.username": "sasl_plain_username",
        "sasl.password": "sasl_plain_password",
        "ssl.ca.location": "ssl_cafile",
        "ssl.certificate.location": "ssl_certfile",
        "ssl.key.location": "ssl_keyfile",
    }

    def __init__(self, settings):
        logging.basicConfig()
        self.settings = {ours: settings[theirs] for theirs, ours in self.NAMES.items() if theirs in settings}
        self.settings["security_protocol"] = settings.get("security.protocol", "PLAINTEXT").upper()

    def produce(self, servers, topic, codec, records):
        from kafka import KafkaProducer

        producer = KafkaProducer(
            bootstrap_servers=servers.split(","), compression_type=None if codec == "none" else codec, **self.settings
        )
        for delivery in [producer.send(topic, value, key) for key, value in records]:
            delivery.get()
        producer.close()

    def consume(self, servers, topic, group, stopped):
        from kafka import KafkaConsumer
        from kafka.errors import KafkaConnectionError

        consumer = KafkaConsumer(
            topic, bootstrap_servers=servers.split(","), group_id=group, auto_offset_reset="earliest", **self.settings
        )
        while not stopped.is_set():
            try:
                polled = consumer.poll(timeout_ms=POLL_SECONDS * 1000)
            except KafkaConnectionError as error:
                # In its search for a coordinator, it may ask a crashed broker that is still listed.
                if not USES_WORKAROUNDS:
                    raise
                print(error, file=sys.stderr)
                continue
            for messages in polled.values():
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


def main(name, command, servers, topic, codec_or_group, settings):
    client = {"confluent-kafka": ConfluentKafka, "kafka-python": KafkaPython}[name](json.loads(settings))
    if command == "produce":
        records = [line.split(b":", 1) for line in sys.stdin.buffer.read().splitlines()]
        client.produce(servers, topic, codec_or_group, records)
    else:
        getattr(client, command)(servers, topic, codec_or_group, end_of_input())


main(*sys.argv[1:])
