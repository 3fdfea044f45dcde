import { isTransient, type KafkaClient, throwIfError } from '@odradek/client';
import type { Config } from '@odradek/metadata';
import { messageOf, randomBelow } from '@odradek/platform';
import { ErrorCode, InitProducerIdApi, ListOffsetsApi, ListOffsetsTimestamp } from '@odradek/protocol';
import { isServedBy } from '../checkers/lease-checker.ts';
import { RecordHistory } from '../checkers/record-history.ts';
import type { StoredPartition } from '../checkers/stored-metadata.ts';
import { demand, Violation } from '../checkers/violation.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { rackOf } from '../world/broker-machine.ts';
import { createTopic, readToEnd, toSeen } from './topics.ts';
import { expecting, keepDoing, type Workload } from './workload.ts';

const KEY_COUNT = 6;
const PRODUCE_PAUSE_MS = 100;
const READ_PAUSE_MS = 200;

/** Idempotent acks=all producers, and readers that dip in anywhere, on one topic. */
export class RecordsWorkload implements Workload {
  readonly name: string;
  readonly histories: readonly RecordHistory[];
  readonly #cluster: SimulatedCluster;
  readonly #topic: string;
  readonly #config: Config;
  readonly #client: KafkaClient;

  constructor(cluster: SimulatedCluster, topic: string, partitionCount: number, config: Config = {}) {
    const isCompacted = config['cleanup.policy'] === 'compact';
    this.histories = Array.from(
      { length: partitionCount },
      (_, partition) => new RecordHistory(`${topic}-${partition}`, { isCompacted }),
    );
    this.name = `the work on ${topic}`;
    this.#cluster = cluster;
    this.#topic = topic;
    this.#config = config;
    this.#client = cluster.client('auditor');
  }

  prepare(): Promise<void> {
    return createTopic(this.#client, this.#topic, this.histories.length, this.#config);
  }

  async run(isOver: () => boolean): Promise<void> {
    const watches = this.histories.map((history, partition) => this.#askEachNewLeader(history, partition));
    await Promise.all(
      this.histories.flatMap((history, partition) => [
        this.#produce(history, partition, isOver),
        this.#read(history, partition, isOver),
        this.#readAnyReplica(history, partition, isOver),
      ]),
    );
    for (const stopWatching of watches) stopWatching();
  }

  async verify(): Promise<void> {
    for (const [partition, history] of this.histories.entries()) {
      history.observeFinalLog(await readToEnd(this.#client, this.#topic, partition));
    }
    this.#demandWholeReplicas();
  }

  /** Readers see only replicas in sync, and the files of a replica are compared only from its own log start. */
  #demandWholeReplicas(): void {
    for (const { host, broker } of this.#cluster.machines) {
      for (const { topic, partition, logStartOffset } of broker?.logManager.allLogs() ?? []) {
        demand(
          topic !== this.#topic || logStartOffset === 0,
          () =>
            `${topic}-${partition}: nothing was trimmed, yet the log of ${host} starts at ${logStartOffset}`,
        );
      }
    }
  }

  async #produce(history: RecordHistory, partition: number, isOver: () => boolean): Promise<void> {
    const client = this.#cluster.client(`producer-${partition}`);
    const { random } = client.platform;
    const { producerId, producerEpoch } = await client.retry(async () => {
      const response = await client.sendToAny(InitProducerIdApi, { transactionalId: null });
      throwIfError(response, 'InitProducerId');
      return response;
    });
    let baseSequence = 0;
    await keepDoing(this.#cluster, isOver, PRODUCE_PAUSE_MS, async () => {
      const batch = Array.from({ length: 1 + randomBelow(random, 3) }, (_, index) => ({
        key: `k${randomBelow(random, KEY_COUNT)}`,
        value: `${history.name}#${baseSequence + index}`,
      }));
      const records = batch.map(({ key, value }) => ({ key: Buffer.from(key), value: Buffer.from(value) }));
      const baseOffset = await client
        .produce(this.#topic, partition, records, { producerId, producerEpoch, baseSequence })
        .catch((error: unknown) => {
          throw new Violation(
            `${history.name}: a producer ${isTransient(error) ? 'ran out of time' : 'was refused'}: ${messageOf(error)}`,
          );
        });
      batch.forEach((record, index) => history.observe({ ...record, offset: baseOffset + index }));
      baseSequence += batch.length;
    });
  }

  #read(history: RecordHistory, partition: number, isOver: () => boolean): Promise<void> {
    const client = this.#cluster.client(`reader-${partition}`, { retryTimeoutMs: 0 });
    return keepDoing(this.#cluster, isOver, READ_PAUSE_MS, async () => {
      // Any broker, so that a deposed leader gets asked too.
      const state = (await client.metadata([this.#topic])).topics[0]?.partitions[partition];
      if (!state) return;
      const endOffset = await this.#askEndOffset(
        client,
        history,
        partition,
        state.leaderId,
        state.leaderEpoch,
      );
      const { random } = client.platform;
      const fromOffset = random.fraction() < 0.5 ? endOffset : randomBelow(random, endOffset + 1);
      const { records } = await client.fetch(this.#topic, partition, fromOffset, {
        maxWaitMs: 100,
        maxBytes: 1000,
      });
      history.observeFetch(fromOffset, records.map(toSeen));
    });
  }

  /** It asks replicas that no leader has named too, as a consumer does whose replica has since fallen behind. */
  #readAnyReplica(history: RecordHistory, partition: number, isOver: () => boolean): Promise<void> {
    const cluster = this.#cluster;
    const client = cluster.client(`reader-${partition}`, { retryTimeoutMs: 0 });
    return keepDoing(cluster, isOver, READ_PAUSE_MS, async () => {
      const state = this.#stored(partition);
      if (!state) return;
      const { leaderEpoch } = state;
      const brokerId = cluster.pick(state.replicas);
      const endOffset = history.promisedEndOffset;
      const fromOffset = cluster.pick([endOffset, randomBelow(client.platform.random, endOffset + 1)]);
      const options = {
        maxWaitMs: 100,
        maxBytes: 1000,
        rack: rackOf(brokerId),
        currentLeaderEpoch: leaderEpoch,
      };
      // A follower may not know yet that it has fallen out of sync.
      const fetched = await client
        .fetchFrom(brokerId, this.#topic, partition, fromOffset, options)
        .catch(expecting(brokerId === state.leader ? [] : [ErrorCode.OFFSET_OUT_OF_RANGE]));
      if (!fetched) return;
      const { records, nextOffset } = fetched;
      const committed = this.#committedEndOffset(partition, leaderEpoch) ?? Infinity;
      demand(
        records.length === 0 || nextOffset <= committed,
        () =>
          `${history.name}: broker ${brokerId} served up to ${nextOffset}, with only ${committed} committed`,
      );
      history.observeFetch(fromOffset, records.map(toSeen));
    });
  }

  /** Undefined unless the leader of that epoch still leads, and has caught up with its predecessor's word. */
  #committedEndOffset(partition: number, leaderEpoch: number): number | undefined {
    for (const { broker } of this.#cluster.machines) {
      if (!broker || !isServedBy(broker, { topic: this.#topic, partition })) continue;
      const { leadership } = broker.replicaManager.leaderPartition(this.#topic, partition);
      if (leadership?.leaderEpoch !== leaderEpoch) continue;
      const { highWatermark } = leadership.log;
      return highWatermark >= leadership.takeoverOffset ? highWatermark : undefined;
    }
    return undefined;
  }

  /** A new leader's high watermark is behind for a round trip or two, which a reader would seldom hit by chance. */
  #askEachNewLeader(history: RecordHistory, partition: number): () => void {
    const client = this.#cluster.client(`reader-${partition}`, { retryTimeoutMs: 0 });
    const { trace, scheduler, random } = this.#cluster.world;
    let lastLeader = this.#stored(partition)?.leader;
    return trace.onLine(({ message }) => {
      const state = message.startsWith('Stored') && message.includes(history.name) && this.#stored(partition);
      if (!state || state.leader === lastLeader || state.leader < 0) return;
      lastLeader = state.leader;
      scheduler.after(random.fraction(), () => {
        void this.#askEndOffset(client, history, partition, state.leader, state.leaderEpoch).catch(
          expecting(),
        );
      });
    });
  }

  async #askEndOffset(
    client: KafkaClient,
    history: RecordHistory,
    partitionIndex: number,
    leaderId: number,
    leaderEpoch: number,
  ): Promise<number> {
    const [askedAtMs, promisedEndOffset] = [this.#cluster.nowMs, history.promisedEndOffset];
    const partitions = [
      { partitionIndex, currentLeaderEpoch: leaderEpoch, timestamp: ListOffsetsTimestamp.LATEST },
    ];
    const listed = await client.send(leaderId, ListOffsetsApi, {
      replicaId: -1,
      topics: [{ name: this.#topic, partitions }],
    });
    const end = listed.topics[0]?.partitions[0];
    throwIfError(end, history.name);
    history.observeEndOffset(leaderEpoch, end.offset, askedAtMs, this.#cluster.nowMs);
    if (this.#stored(partitionIndex)?.leaderEpoch === leaderEpoch)
      history.observeLatestEndOffset(end.offset, promisedEndOffset);
    return end.offset;
  }

  #stored(index: number): StoredPartition | undefined {
    return this.#cluster.partitions.find(
      ({ topic, partition }) => topic === this.#topic && partition === index,
    );
  }
}
