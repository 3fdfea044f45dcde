import { isUtf8 } from 'node:buffer';
import { fetchFrom, type KafkaClient, offsetsAt, Producer, type ProducerRecord } from '@odradek/client';
import type { Finding } from '@odradek/observer';
import { decodeBase64, UserError } from '@odradek/platform';
import { type KafkaRecord, ListOffsetsTimestamp, type RecordHeader } from '@odradek/protocol';
import type { NewRecord, RecordPosition, RecordsOptions, StoredRecord, WaitOptions } from '../api.ts';
import { InvalidInputError, NotFoundError } from '../failure.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { waitFor } from '../waiting.ts';
import { withDirectClient } from './direct-client.ts';
import { partitionsOf } from './topics.ts';

/** The whole answer is in memory, and over HTTP it is one string. */
const MAX_READ_BYTES = 256 * 1024 * 1024;
const RECORD_OVERHEAD_BYTES = 100;

interface Encoded extends WaitOptions {
  readonly topic: string;
  readonly encoding?: 'text' | 'base64';
}
type Writing = Encoded & { readonly records: readonly NewRecord<string>[] };
type Reading = Encoded & RecordsOptions;

function toRecord(record: NewRecord<string>, encoding: Encoded['encoding']): ProducerRecord {
  const toBytes = (text: string | null | undefined): Buffer | null => {
    if (text === null || text === undefined) return null;
    if (encoding === 'text') return Buffer.from(text);
    const bytes = decodeBase64(text);
    if (!bytes) throw new InvalidInputError(`'${text.slice(0, 40)}' is not base64.`);
    return bytes;
  };
  const headers: RecordHeader[] = [];
  for (const [key, values] of Object.entries(record.headers ?? {}))
    for (const value of typeof values === 'object' && values ? values : [values])
      headers.push({ key, value: toBytes(value) });
  const { partition, timestamp } = record;
  return { partition, timestamp, key: toBytes(record.key), value: toBytes(record.value), headers };
}

export function produce(cluster: LocalCluster, input: Writing): Promise<{ records: RecordPosition[] }> {
  const { topic, encoding = 'text' } = input;
  const records = input.records.map((record) => toRecord(record, encoding));
  return withDirectClient(cluster, { ...input, what: `a write to ${topic}` }, async (client) => {
    const { length } = await partitionsOf(
      client,
      topic,
      records.map(({ partition }) => partition),
    );
    return { records: await new Producer(client, length, { topic }).send(records) };
  });
}

/** Gathers a topic's records, and can go on where it left off. */
class TopicReader {
  readonly records: StoredRecord[] = [];
  readonly #client: KafkaClient;
  readonly #input: Reading;
  readonly #nextOffsets = new Map<number, number>();
  #sizeBytes = 0;

  constructor(client: KafkaClient, input: Reading) {
    this.#client = client;
    this.#input = input;
  }

  async readToEnd(): Promise<void> {
    const { topic, partition: only, fromOffset = 0, limit = Infinity } = this.#input;
    const partitions = (await partitionsOf(this.#client, topic, [only]))
      .map(({ partitionIndex: partition }) => ({ topic, partition }))
      .filter(({ partition }) => partition === (only ?? partition));
    const [starts, ends] = await Promise.all([
      offsetsAt(this.#client, partitions, ListOffsetsTimestamp.EARLIEST),
      offsetsAt(this.#client, partitions, ListOffsetsTimestamp.LATEST),
    ]);
    for (const { partition, offset } of starts)
      this.#nextOffsets.set(partition, Math.max(this.#nextOffsets.get(partition) ?? fromOffset, offset));
    while (this.records.length < limit) {
      const behind = ends.flatMap((end) => {
        const offset = this.#nextOffsets.get(end.partition) ?? end.offset;
        return offset < end.offset ? { ...end, offset } : [];
      });
      // A limit keeps the first records in the answer's order, so one partition must end before the next begins.
      const fetches = await fetchFrom(this.#client, limit === Infinity ? behind : behind.slice(0, 1));
      // All is read, unless a truncation has taken some away.
      if (fetches.every(({ offset, nextOffset }) => nextOffset === offset)) return;
      for (const { partition, records, nextOffset } of fetches) {
        for (const record of records) if (this.records.length < limit) this.#add(partition, record);
        this.#nextOffsets.set(partition, nextOffset);
      }
    }
  }

  #add(partition: number, { offset, timestamp, key, value, headers }: KafkaRecord): void {
    const { topic, encoding } = this.#input;
    const toText = (bytes: Buffer | null): string | null => {
      if (!bytes) return null;
      this.#sizeBytes += bytes.length;
      if (encoding === 'base64') return bytes.toString('base64');
      if (isUtf8(bytes)) return bytes.toString();
      throw new UserError(
        `Offset ${offset} of ${topic}-${partition} is not UTF-8: read it with another encoding.`,
      );
    };
    const named = new Map<string, string | null | (string | null)[]>();
    for (const header of headers) {
      const [earlier, text] = [named.get(header.key), toText(header.value)];
      if (Array.isArray(earlier)) earlier.push(text);
      else named.set(header.key, earlier === undefined ? text : [earlier, text]);
    }
    this.records.push({
      partition,
      offset,
      timestamp,
      key: toText(key),
      value: toText(value),
      headers: Object.fromEntries(named),
    });
    this.#sizeBytes += RECORD_OVERHEAD_BYTES;
    if (this.#sizeBytes > MAX_READ_BYTES)
      throw new UserError(
        `${topic} holds too much for one answer: read it by partition, fromOffset and limit.`,
      );
  }
}

export function readRecords(cluster: LocalCluster, input: Reading): Promise<{ records: StoredRecord[] }> {
  const { topic, count = 0, limit = Infinity } = input;
  if (count > limit) throw new InvalidInputError('count cannot be more than limit.');
  const what = count > 0 ? `${count} of the records of ${topic}` : `the records of ${topic}`;
  return withDirectClient(cluster, { ...input, what }, (client, timeoutMs) => {
    const reader = new TopicReader(client, input);
    return waitFor(what, timeoutMs, async (): Promise<Finding<{ records: StoredRecord[] }>> => {
      try {
        await reader.readToEnd();
      } catch (error) {
        // The application may be about to create it.
        if (count > 0 && error instanceof NotFoundError) return { problems: [error.message.slice(0, -1)] };
        throw error;
      }
      const { records } = reader;
      if (records.length < count) return { problems: [`it has ${records.length}`] };
      return { value: { records: records.sort((left, right) => left.partition - right.partition) } };
    });
  });
}
