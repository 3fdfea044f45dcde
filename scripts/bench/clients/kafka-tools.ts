import assert from 'node:assert/strict';
import { kafkaTool } from '../../kafka/jvm.ts';
import type { Stage } from '../stage.ts';
import { type Client, type Load, propertyPairs } from './load.ts';
import { payloadFile } from './payloads.ts';

const PRODUCER_SUMMARY = /^(\d+) records sent, ([\d.]+) records\/sec.* \d+ ms 99th/m;
const CONSUMER_TIMEOUT_MS = 60_000;

type Properties = Readonly<Record<string, string | number>>;

/** The arguments that run Kafka's producer performance tool flat out. */
export function producerArguments(stage: Stage, load: Load, properties: Properties = {}): string[] {
  const flags = {
    '--bootstrap-server': stage.bootstrapServers,
    '--topic': load.topic,
    '--num-records': load.count,
    '--payload-file': payloadFile(stage, load),
    '--throughput': -1,
  };
  const pairs = propertyPairs({ 'compression.type': load.codec ?? 'none', ...properties });
  return [...Object.entries(flags).flat().map(String), '--command-property', ...pairs];
}

export async function javaProducer(stage: Stage, load: Load, properties?: Properties): Promise<number> {
  const { mainClass } = await kafkaTool('producer-perf-test');
  const output = await stage.rig.tools.run(mainClass, producerArguments(stage, load, properties));
  const [, sent, recordsPerSecond] = PRODUCER_SUMMARY.exec(output) ?? [];
  assert.equal(Number(sent), load.count, output);
  return load.count / Number(recordsPerSecond);
}

/** Runs Kafka's consumer performance tool. */
export async function runConsumer(
  stage: Stage,
  { topic, count }: Load,
  group: string,
): Promise<{ fetchSeconds: number; endedAtMs: number }> {
  const flags = {
    '--bootstrap-server': stage.bootstrapServers,
    '--topic': topic,
    '--group': group,
    '--num-records': count,
    '--timeout': CONSUMER_TIMEOUT_MS,
    '--date-format': "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    '--command-property': 'enable.auto.commit=false',
  };
  const { mainClass } = await kafkaTool('consumer-perf-test');
  const output = await stage.rig.tools.run(mainClass, Object.entries(flags).flat());
  const [, end = '', , , received, , , fetchMs] = output.split('\n').at(-1)?.split(', ') ?? [];
  assert.equal(Number(received), count, output);
  return { fetchSeconds: Number(fetchMs) / 1000, endedAtMs: Date.parse(end) };
}

export const javaConsumer: Client = async (stage, load) =>
  (await runConsumer(stage, load, stage.newName('reader'))).fetchSeconds;
