import { type Address, formatAddress, messageOf, parseAddress, sleep, UserError } from '@odradek/platform';
import {
  type Api,
  buildBatch,
  ErrorCode,
  FetchApi,
  IsolationLevel,
  KafkaError,
  ListOffsetsApi,
  MetadataApi,
  type RecordInput,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import { ConnectionPool } from './connection-pool.ts';
import { type ClientPlatform, type Connection, type ConnectionOptions } from './connection.ts';
import { isTransient, throwIfError } from './errors.ts';
import { decodeFetched, type FetchedRecords } from './fetched-records.ts';
import { KnownLeaders } from './known-leaders.ts';
import { groupBy, partitionName, type TopicPartition } from './partitions.ts';
import { produceBatch, type ProduceOptions } from './produce-requests.ts';

const FIRST_BACKOFF_MS = 10;
const MAX_BACKOFF_MS = 500;
const WARNING_INTERVAL_MS = 15_000;
/** A failover shorter than this is not worth a warning. */
export const STALL_WARNING_MS = 3000;
export const PARTITION_FETCH_BYTES = 1024 * 1024;

export interface KafkaClientOptions extends ConnectionOptions {
  /** Each is `host:port`. */
  readonly bootstrapServers: readonly string[];
  /** How long the calls that retry keep trying. Default 30 s. */
  readonly retryTimeoutMs?: number;
  /** With read_committed, reads leave out aborted records, and end where the first open transaction begins. */
  readonly isolationLevel?: 'read_uncommitted' | 'read_committed';
  /** Reads go to a replica in this rack, if the leader names one. */
  readonly rack?: string | undefined;
  /** Told of each failure that is followed by another attempt. */
  readonly onRetry?: (error: unknown) => void;
  /** Told of what a person would want to know while waiting: a lasting failure, or offsets skipped. */
  readonly onWarning?: (message: string) => void;
}

export interface FetchOptions {
  readonly maxWaitMs?: number;
  readonly maxBytes?: number;
  readonly rack?: string | undefined;
  readonly currentLeaderEpoch?: number;
}

type FetchResult = FetchedRecords &
  Record<'highWatermark' | 'lastStableOffset' | 'preferredReadReplica', number>;

export type ClusterMetadata = ResponseOf<typeof MetadataApi>;

/** Finds brokers and leaders. `send` and `sendToAny` try once; the calls about a partition follow its leader. */
export class KafkaClient {
  readonly platform: ClientPlatform;
  readonly options: KafkaClientOptions;
  readonly #pool: ConnectionPool;
  readonly #bootstrapAddresses: readonly Address[];
  readonly #brokers = new Map<number, Address>();
  readonly #leaders = new KnownLeaders();
  /** The addresses that have yet to answer `askAllBrokers`. */
  readonly #asked = new Set<string>();
  #warnedAtMs = -Infinity;

  constructor(platform: ClientPlatform, options: KafkaClientOptions) {
    this.platform = platform;
    this.options = options;
    this.#pool = new ConnectionPool(platform, options);
    this.#bootstrapAddresses = options.bootstrapServers.map(parseServer);
    if (this.#bootstrapAddresses.length === 0)
      throw new UserError('A client needs at least one bootstrap server');
  }

  /** As requests carry it. */
  get isolationLevel(): number {
    return IsolationLevel[
      this.options.isolationLevel === 'read_committed' ? 'READ_COMMITTED' : 'READ_UNCOMMITTED'
    ];
  }

  async connectionTo(brokerId: number): Promise<Connection> {
    if (!this.#brokers.has(brokerId)) await this.metadata([]);
    const address = this.#brokers.get(brokerId);
    if (!address) throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `Broker ${brokerId} is not running`);
    try {
      return await this.#pool.connect(address);
    } catch (error) {
      // It may come back at another address.
      this.#brokers.delete(brokerId);
      throw error;
    }
  }

  anyConnection(): Promise<Connection> {
    return this.#pool.connectToAny([...this.#bootstrapAddresses, ...this.#brokers.values()]);
  }

  async send<A extends Api>(brokerId: number, api: A, body: RequestInput<A>): Promise<ResponseOf<A>> {
    return (await this.connectionTo(brokerId)).send(api, body);
  }

  async sendToAny<A extends Api>(api: A, body: RequestInput<A>, version?: number): Promise<ResponseOf<A>> {
    return (await this.anyConnection()).send(api, body, version);
  }

  /** Of all topics by default, and of the live brokers. Errors about a topic are left in the answer. */
  async metadata(
    topics?: readonly string[],
    { allowAutoTopicCreation = false } = {},
  ): Promise<ClusterMetadata> {
    const metadata = await this.sendToAny(MetadataApi, {
      topics: topics?.map((name) => ({ name })) ?? null,
      allowAutoTopicCreation,
      liveBrokersOnly: true,
    });
    this.#brokers.clear();
    this.#learn(metadata);
    return metadata;
  }

  /** Asks every broker about a topic and waits for none, so that no paused or stale one hides its leaders. */
  askAllBrokers(topic: string): void {
    const request = { topics: [{ name: topic }], allowAutoTopicCreation: false, liveBrokersOnly: true };
    for (const address of [...this.#bootstrapAddresses, ...this.#brokers.values()]) {
      const key = formatAddress(address);
      if (this.#asked.has(key)) continue;
      this.#asked.add(key);
      void this.#pool
        .connect(address)
        .then(async (connection) => this.#learn(await connection.send(MetadataApi, request)))
        .catch(() => undefined)
        .finally(() => this.#asked.delete(key));
    }
  }

  knownAddress(brokerId: number): Address | undefined {
    return this.#brokers.get(brokerId);
  }

  /** As of the newest metadata seen. Undefined if there is none. */
  knownLeader(topic: string, partition: number): number | undefined {
    return this.#leaders.of(topic, partition);
  }

  /** Repeats `attempt` while it fails in a way that may pass, up to the retry timeout. */
  async retry<T>(attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
    const { clock, random } = this.platform;
    const startMs = clock.monotonicMs();
    for (let failures = 0; ; failures++) {
      try {
        return await attempt(failures > 0);
      } catch (error) {
        const elapsedMs = clock.monotonicMs() - startMs;
        if (!isTransient(error) || elapsedMs >= (this.options.retryTimeoutMs ?? 30_000)) throw error;
        this.options.onRetry?.(error);
        if (elapsedMs >= STALL_WARNING_MS) this.warnOfStall(messageOf(error));
      }
      await sleep(
        clock,
        Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS) * (0.5 + random.fraction()),
      );
    }
  }

  /** Passes on at most one warning in a while, however many calls are stuck. */
  warnOfStall(reason: string): void {
    const nowMs = this.platform.clock.monotonicMs();
    if (nowMs - this.#warnedAtMs < WARNING_INTERVAL_MS) return;
    this.#warnedAtMs = nowMs;
    this.options.onWarning?.(`${reason}; still trying`);
  }

  /** Writes one batch, and returns its base offset. Without a producer id, a retry may write it twice. */
  produce(
    topic: string,
    partition: number,
    records: readonly RecordInput[],
    options: ProduceOptions = {},
  ): Promise<number> {
    const batch = buildBatch(records, { timestamp: this.platform.clock.nowMs(), ...options });
    return this.#atLeader(topic, partition, async (leaderId) =>
      produceBatch(await this.connectionTo(leaderId), { topic, partition }, batch, options),
    );
  }

  /** One fetch, from the leader or the replica that it names. By default it does not wait for records. */
  fetch(topic: string, partition: number, offset: number, options: FetchOptions = {}): Promise<FetchResult> {
    return this.#atLeader(topic, partition, async (leaderId) => {
      const { rack: ownRack = this.options.rack } = options;
      const from = (brokerId: number, rack = ownRack): Promise<FetchResult> =>
        this.fetchFrom(brokerId, topic, partition, offset, { ...options, rack });
      if (!ownRack) return from(leaderId);
      try {
        const first = await from(leaderId);
        return first.preferredReadReplica < 0 ? first : await from(first.preferredReadReplica);
      } catch {
        // Only the leader's errors count, and without a rack no other broker answers.
        return from(leaderId, '');
      }
    });
  }

  /** Tries once. */
  async fetchFrom(
    brokerId: number,
    topic: string,
    partition: number,
    fetchOffset: number,
    { maxWaitMs = 0, maxBytes = PARTITION_FETCH_BYTES, rack, currentLeaderEpoch }: FetchOptions = {},
  ): Promise<FetchResult> {
    const subject = partitionName({ topic, partition });
    const response = await this.send(brokerId, FetchApi, {
      maxWaitMs,
      minBytes: 1,
      isolationLevel: this.isolationLevel,
      rackId: rack ?? this.options.rack,
      topics: [
        { topic, partitions: [{ partition, currentLeaderEpoch, fetchOffset, partitionMaxBytes: maxBytes }] },
      ],
    });
    throwIfError(response, subject);
    const result = response.responses[0]?.partitions[0];
    throwIfError(result, subject);
    const { highWatermark, lastStableOffset, preferredReadReplica } = result;
    return { ...decodeFetched(result, fetchOffset), highWatermark, lastStableOffset, preferredReadReplica };
  }

  /** The first offset at or after `timestamp`, or -1 if there is none. It takes a ListOffsetsTimestamp too. */
  listOffsets(topic: string, partition: number, timestamp: number): Promise<number> {
    return this.#atLeader(topic, partition, async (leaderId, subject) => {
      const response = await this.send(leaderId, ListOffsetsApi, {
        replicaId: -1,
        isolationLevel: this.isolationLevel,
        topics: [{ name: topic, partitions: [{ partitionIndex: partition, timestamp }] }],
      });
      const result = response.topics[0]?.partitions[0];
      throwIfError(result, subject);
      return result.offset;
    });
  }

  /** Asks each leader about its share of `items`, and gives the results in the order of `items`. */
  async atLeaders<Item extends TopicPartition, Result>(
    items: readonly Item[],
    ask: (leaderId: number, share: readonly Item[]) => Promise<readonly Result[]>,
  ): Promise<Result[]> {
    const results = new Array<Result>(items.length);
    const left = new Map(items.entries());
    const leaderOf = ({ topic, partition }: Item): number | undefined => this.knownLeader(topic, partition);
    await this.retry(async (isRetry) => {
      const unknown = [...left.values()].filter((item) => isRetry || leaderOf(item) === undefined);
      if (unknown.length > 0) {
        const { topics } = await this.metadata([...new Set(unknown.map(({ topic }) => topic))]);
        const byName = new Map(topics.map((topic) => [topic.name, topic]));
        for (const item of unknown) throwIfError(byName.get(item.topic), partitionName(item));
      }
      const attempts = [...groupBy(left, ([, item]) => leaderOf(item))].map(async ([leaderId, entries]) => {
        const share = entries.map(([, item]) => item);
        if (leaderId === undefined) {
          const names = share.slice(0, 1).map(partitionName).join();
          throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `${names} has no leader`);
        }
        const answers = await ask(leaderId, share);
        entries.forEach(([index], at) => {
          results[index] = answers[at] as Result;
          left.delete(index);
        });
      });
      for (const outcome of await Promise.allSettled(attempts))
        if (outcome.status === 'rejected') throw outcome.reason;
    });
    return results;
  }

  close(): void {
    this.#pool.close();
  }

  #learn({ brokers, topics }: ClusterMetadata): void {
    for (const { nodeId, host, port } of brokers) this.#brokers.set(nodeId, { host, port });
    for (const topic of topics) this.#leaders.update(topic);
  }

  async #atLeader<T>(
    topic: string,
    partition: number,
    call: (leaderId: number, subject: string) => Promise<T>,
  ): Promise<T> {
    const target = { topic, partition };
    const [result] = await this.atLeaders([target], async (leaderId) => [
      await call(leaderId, partitionName(target)),
    ]);
    return result as T;
  }
}

function parseServer(server: string): Address {
  const address = parseAddress(server.replace(/^\s*(?:SASL_)?(?:PLAINTEXT|SSL):\/\//i, ''));
  if (!address) throw new UserError(`"${server}" is not a broker's address: write it as host:port`);
  return { host: address.host || 'localhost', port: address.port };
}
