# npx odradek run --topic orders -- python3 -m pytest
import os

import requests
from confluent_kafka import Producer


def odradek(operation, **fields):
    response = requests.post(f"{os.environ['ODRADEK_ADDRESS']}/{operation}", json=fields)
    assert response.ok, response.text
    return response.json()


def test_each_order_is_stored_once():
    servers = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
    producer = Producer({"bootstrap.servers": servers, "enable.idempotence": True})

    odradek("inject", api="Produce", topic="orders", action="dropResponse")
    producer.produce("orders", "order-1")
    producer.flush()
    lost, retry = odradek("requests", api="Produce", atLeast=2)["requests"]
    assert lost["fault"]["action"] == "dropResponse"
    assert retry["partitions"][0]["sequence"] == lost["partitions"][0]["sequence"]

    leader = odradek("leader", topic="orders", partition=0)["id"]
    odradek("kill", broker=leader)
    producer.produce("orders", "order-2")
    producer.flush()
    [last] = odradek("requests", api="Produce", last=1)["requests"]
    assert last["broker"] != leader

    records = odradek("records", topic="orders")["records"]
    assert [record["value"] for record in records] == ["order-1", "order-2"]
