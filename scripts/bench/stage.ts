import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ClusterMetadata, isTransient, KafkaClient, throwIfError } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import {
  type Api,
  ConfigOperation,
  CreateTopicsApi,
  DeleteTopicsApi,
  IncrementalAlterConfigsApi,
  ListOffsetsApi,
  ListOffsetsTimestamp,
  MetadataApi,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import type { BenchBroker, BenchCluster } from './cluster.ts';
import { cpuSeconds, descendants, type Memory, memoryOf } from './processes.ts';
import type { Rig } from './rig.ts';
import { sum } from './statistics.ts';
import { freeAddresses, type SystemName, SYSTEMS } from './systems.ts';

const WAIT_TIMEOUT_MS = 240_000;

export type PartitionState = ClusterMetadata['topics'][number]['partitions'][number];

/** A running cluster of one system, and the operations that scenarios share. They use only Kafka's protocol. */
export class Stage {
  readonly system: SystemName;
  /** Multiplies the counts of records and partitions. */
  readonly scale: number;
  /** The time and this program's memory just before the first server was started. */
  readonly launch: { readonly atMs: number; readonly memory: Memory };
  readonly rig: Rig;
  readonly client: KafkaClient;
  /** The scenarios that have levelled off on this cluster. */
  readonly levelled = new Set<string>();
  readonly #cluster: BenchCluster;
  #companionPids: readonly number[] = [];
  #tlsAddresses: readonly string[] | undefined;
  #nameCount = 0;
  #isClosed = false;

  private constructor(
    system: SystemName,
    scale: number,
    rig: Rig,
    launch: Stage['launch'],
    cluster: BenchCluster,
  ) {
    this.rig = rig;
    this.system = system;
    this.scale = scale;
    this.launch = launch;
    this.#cluster = cluster;
    this.client = new KafkaClient(
      { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
      { bootstrapServers: cluster.brokers.map(({ address }) => address), requestTimeoutMs: WAIT_TIMEOUT_MS },
    );
  }

  static async launch(system: SystemName, scale: number, rig: Rig, isLasting: boolean): Promise<Stage> {
    const tlsAddresses = isLasting ? await freeAddresses() : undefined;
    const start = await SYSTEMS[system](tlsAddresses);
    const others = descendants(rig.tools.pid);
    const launch = { memory: memoryOf([process.pid]), atMs: performance.now() };
    const stage = new Stage(system, scale, rig, launch, await start());
    stage.#tlsAddresses = tlsAddresses;
    stage.#companionPids = descendants(rig.tools.pid).filter(
      (pid) => ![...others, ...stage.pids].includes(pid),
    );
    return stage;
  }

  get brokers(): readonly BenchBroker[] {
    return this.#cluster.brokers;
  }

  get runningBrokers(): BenchBroker[] {
    return this.brokers.filter(({ pid }) => pid !== undefined);
  }

  /** Every process of the cluster, ZooKeeper included. */
  get pids(): number[] {
    return [...this.#companionPids, ...this.#brokerPids];
  }

  /** kfake's brokers share one. */
  get #brokerPids(): number[] {
    return [...new Set(this.brokers.flatMap(({ pid }) => pid ?? []))];
  }

  get bootstrapServers(): string {
    return this.brokers.map(({ address }) => address).join();
  }

  get tlsServers(): string {
    assert(this.#tlsAddresses, 'Only a lasting cluster serves TLS');
    return this.#tlsAddresses.join();
  }

  scaled(count: number): number {
    return Math.max(1, Math.round(count * this.scale));
  }

  brokerCpuSeconds(): number {
    return sum(this.#brokerPids.map(cpuSeconds));
  }

  /** For a topic whose name no earlier round has used. */
  newName(prefix: string): string {
    return `${prefix}-${this.#nameCount++}`;
  }

  /** Polls until `check` returns something other than false or undefined, through errors that may pass. */
  async until<T>(what: string, check: () => Promise<T | false | undefined>, intervalMs = 10): Promise<T> {
    const deadlineMs = performance.now() + WAIT_TIMEOUT_MS;
    for (;;) {
      const result = await check().catch((error: unknown) => {
        if (!isTransient(error)) throw error;
        return undefined;
      });
      if (result !== false && result !== undefined) return result;
      assert(!this.#isClosed && performance.now() < deadlineMs, `Gave up waiting for ${what}`);
      await sleep(intervalMs);
    }
  }

  /** The broker that runs the active controller: ZooKeeper's /controller, or the leader of KRaft's quorum. */
  controller(): Promise<BenchBroker> {
    return this.until('a controller', async () => {
      const id = (await this.#cluster.quorumLeaderId?.()) ?? (await this.client.metadata([])).controllerId;
      return this.runningBrokers.find((broker) => broker.id === id);
    });
  }

  async plainBroker(): Promise<BenchBroker> {
    const controller = await this.controller();
    const broker = this.runningBrokers.find((other) => other !== controller);
    assert(broker);
    return broker;
  }

  /** All three brokers, with this one first, which makes it the leader of a new partition. */
  replicasLedBy(leader: BenchBroker): number[] {
    return [leader.id, ...this.brokers.filter((other) => other !== leader).map(({ id }) => id)];
  }

  /** Three replicas for each partition, with the leaders spread evenly. */
  spreadReplicas(partitions: number): number[][] {
    const ids = this.brokers.map(({ id }) => id);
    return Array.from({ length: partitions }, (_, partition) =>
      ids.map((_id, index) => ids[(partition + index) % ids.length] ?? -1),
    );
  }

  async admin<A extends Api>(api: A, request: RequestInput<A>): Promise<ResponseOf<A>> {
    return this.client.send((await this.controller()).id, api, request);
  }

  /** Resolves once every broker's metadata shows a leader for each partition. */
  async createTopic(name: string, replicas: readonly number[][], controllerId?: number): Promise<void> {
    const assignments = replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds }));
    const response = await this.client.send(controllerId ?? (await this.controller()).id, CreateTopicsApi, {
      topics: [{ name, numPartitions: -1, replicationFactor: -1, assignments }],
      timeoutMs: WAIT_TIMEOUT_MS,
    });
    throwIfError(response.topics[0], name);
    // A topic of one partition is timed to the millisecond; asking as often about a large one would slow it.
    const intervalMs = replicas.length === 1 ? 1 : 50;
    await this.untilPartitions([name], 'leaders', ({ leaderId }) => leaderId >= 0, intervalMs);
  }

  async setConfigs(
    resourceType: number,
    resourceName: string,
    values: Record<string, string | number>,
  ): Promise<void> {
    const configs = Object.entries(values).map(([name, value]) => ({
      name,
      value: String(value),
      configOperation: ConfigOperation.SET,
    }));
    const resources = [{ resourceType, resourceName, configs }];
    throwIfError((await this.admin(IncrementalAlterConfigsApi, { resources })).responses[0], resourceName);
  }

  async topicNames(): Promise<string[]> {
    return (await this.client.metadata()).topics.flatMap(({ name }) => name ?? []);
  }

  async deleteTopic(name: string): Promise<void> {
    const response = await this.admin(DeleteTopicsApi, { topics: [{ name }], timeoutMs: WAIT_TIMEOUT_MS });
    throwIfError(response.responses[0], name);
    for (const { id } of this.runningBrokers) {
      await this.until(`broker ${id} to forget ${name}`, async () => {
        const { topics } = await this.client.send(id, MetadataApi, { topics: null });
        return topics.every((topic) => topic.name !== name);
      });
    }
  }

  /**
   * Waits until every running broker's metadata shows all partitions of these topics to be `isDone`. It asks
   * about one topic at a time, so that polling stays light however many there are.
   */
  async untilPartitions(
    topics: readonly string[],
    what: string,
    isDone: (state: PartitionState) => boolean,
    intervalMs?: number,
  ): Promise<void> {
    const watch = async ({ id }: BenchBroker) => {
      for (const name of topics) {
        const check = async () => {
          const metadata = await this.client.send(id, MetadataApi, {
            topics: [{ name }],
            allowAutoTopicCreation: false,
          });
          const partitions = metadata.topics[0]?.partitions ?? [];
          return partitions.length > 0 && partitions.every(isDone);
        };
        await this.until(`${what} of ${name} on broker ${id}`, check, intervalMs);
      }
    };
    await Promise.all(this.runningBrokers.map(watch));
  }

  /** Metadata runs ahead of the brokers' work on their logs, which must be over before anything is timed. */
  async untilLeadersServe(name: string): Promise<void> {
    for (const { id } of this.brokers) {
      const check = async () => {
        const partitions = ((await this.client.metadata([name])).topics[0]?.partitions ?? [])
          .filter(({ leaderId }) => leaderId === id)
          .map(({ partitionIndex }) => ({ partitionIndex, timestamp: ListOffsetsTimestamp.LATEST }));
        const { topics } = await this.client.send(id, ListOffsetsApi, {
          replicaId: -1,
          topics: [{ name, partitions }],
        });
        return topics.every((topic) => topic.partitions.every(({ errorCode }) => errorCode === 0));
      };
      await this.until(`broker ${id} to serve ${name}`, check, 50);
    }
  }

  /** Starts the brokers that are down, and waits until all know each other and every replica is in sync. */
  async heal(): Promise<void> {
    await Promise.all(this.brokers.filter(({ pid }) => pid === undefined).map((broker) => broker.start()));
    for (const { id } of this.brokers) {
      await this.until(`broker ${id} to know the others`, async () => {
        const { brokers } = await this.client.send(id, MetadataApi, { topics: [] });
        return brokers.length === this.brokers.length;
      });
    }
    const topics = await this.topicNames();
    await this.untilPartitions(
      topics,
      'full ISRs',
      (state) => state.isrNodes.length === state.replicaNodes.length,
      100,
    );
  }

  async countRecords(topic: string, partitions: number): Promise<number> {
    const endOffset = (_: unknown, partition: number) =>
      this.client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST);
    return sum(await Promise.all(Array.from({ length: partitions }, endOffset)));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.client.close();
    await this.#cluster.close();
  }
}
