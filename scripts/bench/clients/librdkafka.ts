import assert from 'node:assert/strict';
import { runProgram } from '../../kafka/run-program.ts';
import type { Stage } from '../stage.ts';
import { type Load, type LoadClient, propertyFlags } from './load.ts';
import { payloadFile } from './payloads.ts';

/** At its defaults librdkafka stops fetching for a second whenever its queue fills, whatever the broker. */
const LONG_QUEUE = { 'queued.min.messages': 10_000_000, 'queued.max.messages.kbytes': 1_000_000 };

async function kcat(stage: Stage, { topic }: Load, args: readonly string[]) {
  const startMs = performance.now();
  const { stdoutBytes } = await runProgram('kcat', [
    '-b',
    stage.bootstrapServers,
    '-t',
    topic,
    '-q',
    ...args,
  ]);
  return { seconds: (performance.now() - startMs) / 1000, outputBytes: stdoutBytes.length };
}

/** librdkafka, as kcat drives it. kcat exits with 1 if a record was not acknowledged. */
export const librdkafka: LoadClient = {
  async produce(stage, load) {
    const properties = propertyFlags('-X', { 'enable.idempotence': 'true', ...load.properties });
    const file = payloadFile(stage.rig.directory, load.recordBytes, load.records);
    return (await kcat(stage, load, ['-P', ...properties, '-l', file])).seconds;
  },
  async consume(stage, load) {
    const args = ['-C', '-o', 'beginning', '-c', String(load.records), '-f', '.'];
    const { seconds, outputBytes } = await kcat(stage, load, [...args, ...propertyFlags('-X', LONG_QUEUE)]);
    assert.equal(outputBytes, load.records);
    return seconds;
  },
};
