import { type KafkaClient, throwIfError } from '@odradek/client';
import type { Config } from '@odradek/metadata';
import { CreateTopicsApi, type KafkaRecord, ListOffsetsTimestamp } from '@odradek/protocol';
import type { SeenRecord } from '../checkers/record-history.ts';
import { demand } from '../checkers/violation.ts';

export const COMPACTED = {
  'cleanup.policy': 'compact',
  'segment.bytes': '500',
  'min.cleanable.dirty.ratio': '0.1',
};
/** A leader that has just been elected needs a moment to learn its high watermark. */
const FINAL_FETCH_WAIT_MS = 1000;

export const toSeen = ({ offset, key, value }: KafkaRecord): SeenRecord => ({
  offset,
  key: String(key),
  value: String(value),
});

export async function createTopic(
  client: KafkaClient,
  topic: string,
  numPartitions: number,
  config: Config = {},
): Promise<void> {
  const configs = Object.entries(config).map(([name, value]) => ({ name, value }));
  const topics = [{ name: topic, numPartitions, replicationFactor: -1, configs }];
  throwIfError((await client.sendToAny(CreateTopicsApi, { topics })).topics[0], topic);
}

/** By default, to the end that the leader reports to this client. */
export async function readToEnd(
  client: KafkaClient,
  topic: string,
  partition: number,
  upToOffset?: number,
): Promise<SeenRecord[]> {
  const endOffset = upToOffset ?? (await client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST));
  const records: SeenRecord[] = [];
  for (let offset = 0; offset < endOffset;) {
    const fetched = await client.fetch(topic, partition, offset, { maxWaitMs: FINAL_FETCH_WAIT_MS });
    demand(
      fetched.nextOffset > offset,
      () => `${topic}-${partition}: a reader is stuck at ${offset}, below ${endOffset}`,
    );
    records.push(...fetched.records.map(toSeen));
    offset = fetched.nextOffset;
  }
  return records;
}
