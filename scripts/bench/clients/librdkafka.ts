// librdkafka, as kcat drives it. Each run is timed from kcat's start to its exit.
import assert from 'node:assert/strict';
import { runProgram } from '../../kafka/run-program.ts';
import type { Stage } from '../stage.ts';
import { type Client, type Load, propertyPairs } from './load.ts';
import { payloadFile } from './payloads.ts';

/** At its defaults librdkafka stops fetching for a second whenever its queue fills, whatever the broker. */
const LONG_QUEUE = { 'queued.min.messages': 10_000_000, 'queued.max.messages.kbytes': 1_000_000 };

async function kcat(stage: Stage, { topic, count }: Load, args: readonly string[], pairs: readonly string[]) {
  const common = ['-b', stage.bootstrapServers, '-t', topic, '-c', String(count), '-q'];
  const startMs = performance.now();
  const { stdoutBytes } = await runProgram('kcat', [
    ...common,
    ...pairs.flatMap((pair) => ['-X', pair]),
    ...args,
  ]);
  return { seconds: (performance.now() - startMs) / 1000, outputBytes: stdoutBytes.length };
}

/** kcat exits with 1 if a record was not acknowledged. */
export const librdkafkaProducer: Client = async (stage, load) => {
  const pairs = propertyPairs({ 'enable.idempotence': 'true', 'compression.type': load.codec ?? 'none' });
  return (await kcat(stage, load, ['-P', '-l', payloadFile(stage, load, load.count)], pairs)).seconds;
};

export const librdkafkaConsumer: Client = async (stage, load) => {
  const args = ['-C', '-o', 'beginning', '-f', '.'];
  const { seconds, outputBytes } = await kcat(stage, load, args, propertyPairs(LONG_QUEUE));
  assert.equal(outputBytes, load.count);
  return seconds;
};
