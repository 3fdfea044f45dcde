"""Counts the words of a topic in a table, and prints each new count: SERVERS NAME."""

import sys

import faust

servers, name = sys.argv[1:]
app = faust.App(
    name,
    broker=[f"kafka://{server}" for server in servers.split(",")],
    topic_partitions=1,
    topic_replication_factor=3,
    web_enabled=False,
)
counts = app.Table("counts", default=int)


@app.agent(app.topic(name, value_type=str, value_serializer="raw"))
async def count(words):
    async for word in words:
        counts[word] += 1
        print(f"{word}={counts[word]}", file=sys.__stdout__, flush=True)


# The worker draws a spinner on its own output.
faust.Worker(app, loglevel="warning", quiet=True, stdout=sys.stderr).execute_from_commandline()
