import assert from 'node:assert/strict';
import { kafkaTool } from '../../kafka/jvm.ts';
import type { Stage } from '../stage.ts';
import { type Load, type LoadClient, propertyFlags } from './load.ts';
import { payloadFile } from './payloads.ts';

const PRODUCER_SUMMARY = /^(\d+) records sent, ([\d.]+) records\/sec.* \d+ ms 99th/m;
const CONSUMER_TIMEOUT_MS = 60_000;

/** The arguments that run Kafka's producer performance tool flat out. */
export function producerArguments(stage: Stage, { topic, records, recordBytes, properties }: Load): string[] {
  const flags = {
    '--bootstrap-server': stage.bootstrapServers,
    '--topic': topic,
    '--num-records': records,
    '--payload-file': payloadFile(stage.rig.directory, recordBytes),
    '--throughput': -1,
  };
  const [flag, ...rest] = propertyFlags('--command-property', properties);
  // The flag takes a list, and a second flag would replace the first.
  return [
    ...Object.entries(flags).flat().map(String),
    ...(flag ? [flag, ...rest.filter((each) => each !== flag)] : []),
  ];
}

/** Runs Kafka's consumer performance tool in a group named like the topic. */
export async function runConsumer(
  stage: Stage,
  { topic, records }: Load,
): Promise<{ fetchSeconds: number; endedAtMs: number }> {
  const flags = {
    '--bootstrap-server': stage.bootstrapServers,
    '--topic': topic,
    '--group': topic,
    '--num-records': records,
    '--timeout': CONSUMER_TIMEOUT_MS,
    '--date-format': "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    '--command-property': 'enable.auto.commit=false',
  };
  const { mainClass } = await kafkaTool('consumer-perf-test');
  const output = await stage.rig.tools.run(mainClass, Object.entries(flags).flat());
  const [, end = '', , , count, , , fetchMs] = output.split('\n').at(-1)?.split(', ') ?? [];
  assert.equal(Number(count), records, output);
  return { fetchSeconds: Number(fetchMs) / 1000, endedAtMs: Date.parse(end) };
}

export const kafkaTools: LoadClient = {
  async produce(stage, load) {
    const { mainClass } = await kafkaTool('producer-perf-test');
    const output = await stage.rig.tools.run(mainClass, producerArguments(stage, load));
    const [, sent, recordsPerSecond] = PRODUCER_SUMMARY.exec(output) ?? [];
    assert.equal(Number(sent), load.records, output);
    return load.records / Number(recordsPerSecond);
  },
  consume: async (stage, load) => (await runConsumer(stage, load)).fetchSeconds,
};
