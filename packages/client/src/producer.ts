import { messageOf, randomBelow } from '@odradek/platform';
import { type Compression, ErrorCode, type RecordInput } from '@odradek/protocol';
import { hasCode } from './errors.ts';
import type { KafkaClient } from './kafka-client.ts';
import { partitionForKey } from './partitioner.ts';
import { groupBy } from './partitions.ts';
import { initProducerId, type ProducerIdentity } from './produce-requests.ts';

/** Kafka's default limit on a batch is about 1 MB. */
export const TARGET_BATCH_BYTES = 256 * 1024;
const RECORD_OVERHEAD_BYTES = 10;

export interface ProducerOptions {
  readonly topic: string;
  /** By default the key decides, and records without one go to each partition in turn, a `send` at a time. */
  readonly partition?: number;
  readonly compression?: Compression;
  /** With -1, the default, the producer is idempotent: a retry never writes twice. */
  readonly acks?: 1 | -1;
}

export interface ProducerRecord extends RecordInput {
  /** Wins over the producer's. */
  readonly partition?: number | undefined;
}

interface Position {
  readonly partition: number;
  offset: number;
}

/** A record, and where it goes. The offset is known once it is acknowledged. */
interface Placed {
  readonly record: RecordInput;
  readonly position: Position;
}

/** A `send` failed. The partition's records before `record` were written; after a timeout, some later ones may be. */
export class ProduceError extends Error {
  override readonly name = 'ProduceError';
  readonly record: RecordInput;

  constructor(record: RecordInput, cause: unknown) {
    super(messageOf(cause), { cause });
    this.record = record;
  }
}

/** Writes to one topic, in order. Calls to `send` must not overlap, and none may follow one that failed. */
export class Producer {
  /** How many records the brokers have acknowledged. */
  acknowledgedCount = 0;
  readonly #client: KafkaClient;
  readonly #options: ProducerOptions;
  readonly #partitionCount: number;
  readonly #sequences = new Map<number, number>();
  #identity: ProducerIdentity | undefined;
  #keylessPartition: number;

  constructor(client: KafkaClient, partitionCount: number, options: ProducerOptions) {
    this.#client = client;
    this.#options = options;
    this.#partitionCount = partitionCount;
    this.#keylessPartition = randomBelow(client.platform.random, partitionCount);
  }

  /** Returns where each record went. */
  async send(records: readonly ProducerRecord[]): Promise<Position[]> {
    if (records.length === 0) return [];
    if (this.#options.acks !== 1)
      this.#identity ??= await this.#client.retry(async () =>
        initProducerId(await this.#client.anyConnection()),
      );
    this.#keylessPartition = (this.#keylessPartition + 1) % this.#partitionCount;
    const placed = records.map((record) => ({
      record,
      position: { partition: this.#partitionOf(record), offset: -1 },
    }));
    const results = await Promise.allSettled(
      [...groupBy(placed, ({ position }) => position.partition)].map(async ([partition, share]) => {
        for (const batch of cutIntoBatches(share)) await this.#sendBatch(partition, batch);
      }),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return placed.map(({ position }) => position);
  }

  #partitionOf({ key, partition = this.#options.partition }: ProducerRecord): number {
    return partition ?? (key ? partitionForKey(key, this.#partitionCount) : this.#keylessPartition);
  }

  /** A batch that is refused is halved, which finds the topic's size limit or the record at fault. */
  async #sendBatch(partition: number, batch: readonly Placed[]): Promise<void> {
    const records = batch.map(({ record }) => record);
    const { topic, compression, acks } = this.#options;
    const baseSequence = this.#sequences.get(partition) ?? 0;
    const idempotence = this.#identity && { ...this.#identity, baseSequence };
    try {
      const baseOffset = await this.#client.produce(topic, partition, records, {
        compression,
        acks,
        ...idempotence,
      });
      batch.forEach(({ position }, index) => (position.offset = baseOffset + index));
      this.#sequences.set(partition, (baseSequence + records.length) & 0x7fffffff);
      this.acknowledgedCount += records.length;
    } catch (error) {
      const isRefused = hasCode(
        error,
        ErrorCode.MESSAGE_TOO_LARGE,
        ErrorCode.RECORD_LIST_TOO_LARGE,
        ErrorCode.INVALID_RECORD,
      );
      if (!isRefused || records.length === 1) throw new ProduceError(records[0] ?? {}, error);
      const middle = records.length >> 1;
      await this.#sendBatch(partition, batch.slice(0, middle));
      await this.#sendBatch(partition, batch.slice(middle));
    }
  }
}

function* cutIntoBatches(share: readonly Placed[]): Generator<Placed[]> {
  let batch: Placed[] = [];
  let batchBytes = 0;
  for (const placed of share) {
    const { key, value } = placed.record;
    const recordBytes = RECORD_OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
    if (batch.length > 0 && batchBytes + recordBytes > TARGET_BATCH_BYTES) {
      yield batch;
      batch = [];
      batchBytes = 0;
    }
    batch.push(placed);
    batchBytes += recordBytes;
  }
  yield batch;
}
