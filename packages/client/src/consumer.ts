import { deferred, messageOf } from '@odradek/platform';
import {
  ErrorCode,
  FetchApi,
  isRetriable,
  type KafkaRecord,
  ListOffsetsTimestamp,
  type ResponseOf,
} from '@odradek/protocol';
import { describeError, isTransient, throwIfError } from './errors.ts';
import { decodeFetched } from './fetched-records.ts';
import { type KafkaClient, PARTITION_FETCH_BYTES, STALL_WARNING_MS } from './kafka-client.ts';
import { byTopic, groupBy, partitionName, type PartitionOffset, type TopicPartition } from './partitions.ts';

const FETCH_WAIT_MS = 500;
const MAX_FETCH_BYTES = 32 * 1024 * 1024;
const POLL_WAIT_MS = 100;
/** Then the leader is asked again, which may know a better one. */
const READ_REPLICA_LIFETIME_MS = 5 * 60_000;

export type ConsumedRecord = KafkaRecord & TopicPartition;
type FetchResponse = ResponseOf<typeof FetchApi>;

interface Position extends TopicPartition {
  offset: number;
  isFetching: boolean;
  /** The follower that the leader has named. */
  readReplica?: { readonly brokerId: number; readonly untilMs: number } | undefined;
}

interface FinishedFetch {
  readonly brokerId: number;
  readonly positions: readonly Position[];
  readonly outcome: PromiseSettledResult<FetchResponse>;
}

/** Reads partitions, with one fetch waiting at each broker. It outwaits any failure that may pass. */
export class Consumer {
  readonly #client: KafkaClient;
  readonly #busyBrokers = new Set<number>();
  readonly #finished: FinishedFetch[] = [];
  #positions = new Map<string, Position>();
  #wake: (() => void) | undefined;
  /** Why the leaders must be looked up again. */
  #problem: string | undefined;
  #stalledSinceMs: number | undefined;

  constructor(client: KafkaClient) {
    this.#client = client;
  }

  /** The next offset of each partition, past all that `poll` has returned. */
  get positions(): PartitionOffset[] {
    return [...this.#positions.values()].map(({ topic, partition, offset }) => ({
      topic,
      partition,
      offset,
    }));
  }

  /** Replaces the assignment. What earlier fetches bring is dropped. */
  assign(offsets: readonly PartitionOffset[]): void {
    this.#positions = new Map(
      offsets.map((start) => [partitionName(start), { ...start, isFetching: false }]),
    );
  }

  /** Returns within about 100 ms while the cluster is well, with no records if none have come. */
  async poll(): Promise<ConsumedRecord[]> {
    if (this.#problem) await this.#findLeaders();
    this.#startFetches();
    if (this.#finished.length === 0) await this.#waitForFetch();
    const records: ConsumedRecord[] = [];
    for (const fetch of this.#finished.splice(0)) await this.#finish(fetch, records);
    this.#watchForStall();
    return records;
  }

  async #findLeaders(): Promise<void> {
    try {
      await this.#client.metadata([...new Set(this.positions.map(({ topic }) => topic))]);
      this.#problem = undefined;
    } catch (error) {
      this.#tolerate(error);
    }
  }

  #startFetches(): void {
    const idle = [...this.#positions.values()].filter(({ isFetching }) => !isFetching);
    const nowMs = this.#client.platform.clock.monotonicMs();
    const byBroker = groupBy(idle, ({ topic, partition, readReplica }) =>
      readReplica && nowMs < readReplica.untilMs
        ? readReplica.brokerId
        : this.#client.knownLeader(topic, partition),
    );
    for (const [brokerId, positions] of byBroker) {
      if (brokerId === undefined)
        this.#problem ??= `No leader for ${positions.slice(0, 3).map(partitionName).join(', ')}`;
      else if (!this.#busyBrokers.has(brokerId)) void this.#fetch(brokerId, positions);
    }
  }

  async #fetch(brokerId: number, positions: readonly Position[]): Promise<void> {
    this.#busyBrokers.add(brokerId);
    for (const position of positions) position.isFetching = true;
    const topics = byTopic(positions, ({ partition, offset }) => ({
      partition,
      fetchOffset: offset,
      partitionMaxBytes: PARTITION_FETCH_BYTES,
    }));
    const { isolationLevel } = this.#client;
    const request = {
      maxWaitMs: FETCH_WAIT_MS,
      minBytes: 1,
      maxBytes: MAX_FETCH_BYTES,
      isolationLevel,
      rackId: this.#client.options.rack,
      topics,
    };
    const [outcome] = await Promise.allSettled([this.#client.send(brokerId, FetchApi, request)]);
    this.#finished.push({ brokerId, positions, outcome });
    // A failure waits out the poll, which paces the retries.
    if (outcome.status === 'fulfilled' && !bringsOnlyErrors(outcome.value)) this.#wake?.();
  }

  async #waitForFetch(): Promise<void> {
    const woken = deferred();
    this.#wake = woken.resolve;
    const timer = this.#client.platform.clock.schedule(POLL_WAIT_MS, woken.resolve);
    await woken.promise;
    timer.cancel();
  }

  async #finish({ brokerId, positions, outcome }: FinishedFetch, records: ConsumedRecord[]): Promise<void> {
    this.#busyBrokers.delete(brokerId);
    const asked = new Set(positions);
    for (const position of positions) position.isFetching = false;
    try {
      if (outcome.status === 'rejected') throw outcome.reason;
      throwIfError(outcome.value, `Broker ${brokerId}`);
      for (const { topic, partitions } of outcome.value.responses) {
        for (const result of partitions) {
          const position = this.#positions.get(partitionName({ topic, partition: result.partitionIndex }));
          if (position && asked.has(position)) await this.#advance(position, result, records);
        }
      }
    } catch (error) {
      for (const position of positions) position.readReplica = undefined;
      this.#tolerate(error);
    }
  }

  async #advance(
    position: Position,
    result: FetchResponse['responses'][number]['partitions'][number],
    records: ConsumedRecord[],
  ): Promise<void> {
    if (position.readReplica && result.errorCode !== ErrorCode.NONE) {
      // Only the leader's errors count.
      position.readReplica = undefined;
      return;
    }
    if (result.preferredReadReplica >= 0) {
      const untilMs = this.#client.platform.clock.monotonicMs() + READ_REPLICA_LIFETIME_MS;
      position.readReplica = { brokerId: result.preferredReadReplica, untilMs };
    }
    if (result.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return this.#moveIntoRange(position);
    if (isRetriable(result.errorCode)) {
      this.#problem = `${partitionName(position)}: ${describeError(result)}`;
      return;
    }
    throwIfError(result, partitionName(position));
    const { topic, partition } = position;
    const fetched = decodeFetched(result, position.offset);
    for (const record of fetched.records) records.push({ topic, partition, ...record });
    position.offset = fetched.nextOffset;
  }

  async #moveIntoRange(position: Position): Promise<void> {
    const { topic, partition, offset } = position;
    const start = await this.#client.listOffsets(topic, partition, ListOffsetsTimestamp.EARLIEST);
    const end = await this.#client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST);
    position.offset = Math.min(Math.max(offset, start), end);
    this.#client.options.onWarning?.(
      `${partitionName(position)} has no offset ${offset}; continuing from ${position.offset}`,
    );
  }

  #tolerate(error: unknown): void {
    if (!isTransient(error)) throw error;
    this.#problem = messageOf(error);
  }

  #watchForStall(): void {
    const nowMs = this.#client.platform.clock.monotonicMs();
    this.#stalledSinceMs = this.#problem ? (this.#stalledSinceMs ?? nowMs) : undefined;
    if (this.#problem && nowMs - (this.#stalledSinceMs ?? nowMs) >= STALL_WARNING_MS)
      this.#client.warnOfStall(this.#problem);
  }
}

function bringsOnlyErrors({ responses }: FetchResponse): boolean {
  const results = responses.flatMap(({ partitions }) => partitions);
  const hasError = results.length === 0 || results.some(({ errorCode }) => errorCode !== ErrorCode.NONE);
  return hasError && !results.some(({ records }) => records?.length);
}
