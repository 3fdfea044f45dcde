"""An application on confluent-kafka. The argument names its form: see ../forms.ts."""

import itertools
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import Consumer, KafkaException, Producer

form = sys.argv[1]
is_transactional = form in ("transactional", "offsets-outside-transaction")
connection = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer(
    {
        **connection,
        "acks": "1" if form == "acks-1" else "all",
        "enable.idempotence": form not in ("acks-1", "no-idempotence"),
        **({"transactional.id": "billing"} if is_transactional else {}),
    }
)


def on_delivery(error, _):
    if error:
        raise KafkaException(error)


def send(records):
    for key, value in records:
        producer.produce("invoices", key=key, value=value, on_delivery=on_delivery)


def write(records):
    send(records)
    producer.flush()


def produce_alone():
    for number in itertools.count():
        write([(f"key-{number % 4}", f"invoice-{number}")])
        time.sleep(0.05)


def consume():
    consumer = Consumer(
        {
            **connection,
            "group.id": "billing",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": form == "auto-commit",
        }
    )
    consumer.subscribe(["orders"])
    worker = ThreadPoolExecutor(1)
    if is_transactional:
        producer.init_transactions()

    while True:
        records = [(it.key(), it.value()) for it in consumer.consume(100, 0.1) if not it.error()]
        if not records:
            continue
        if is_transactional:
            producer.begin_transaction()
            send(records)
            if form == "transactional":
                positions = consumer.position(consumer.assignment())
                producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
            producer.commit_transaction()
            if form != "transactional":
                consumer.commit(asynchronous=False)
        elif form == "commit-first":
            consumer.commit(asynchronous=False)
            write(records)
        elif form == "auto-commit":
            worker.submit(write, records)
        elif form == "unawaited-send":
            send(records)
            consumer.commit(asynchronous=False)
        else:
            write(records)
            consumer.commit(asynchronous=False)


produce_alone() if form in ("producer", "no-idempotence") else consume()
