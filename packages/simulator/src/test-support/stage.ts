import assert from 'node:assert/strict';
import type { Broker } from '@odradek/broker';
import type { KafkaClient } from '@odradek/client';
import { type Config, type MetadataUpdate, UpdateMetadata } from '@odradek/metadata';
import { toError } from '@odradek/platform';
import {
  AlterPartitionReassignmentsApi,
  buildBatch,
  CreateTopicsApi,
  ElectLeadersApi,
  ProduceApi,
} from '@odradek/protocol';
import { dial } from '@odradek/rpc';
import type { Log } from '@odradek/storage';
import { ZnodePath } from '@odradek/zookeeper';
import { RecordHistory } from '../checkers/record-history.ts';
import type { StoredPartition } from '../checkers/stored-metadata.ts';
import type { Remedy } from '../faults/fault.ts';
import { bothWays, cut } from '../faults/network-faults.ts';
import { pause } from '../faults/process-faults.ts';
import { SimulatedCluster, type SimulatedClusterOptions } from '../simulated-cluster.ts';
import { readToEnd } from '../workloads/topics.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { formatTraceLine, hostOf } from '../world/trace.ts';
import { ZOOKEEPER_HOST } from '../world/zookeeper.ts';

export const TOPIC = 'story';
/** An admin request also waits for brokers that a scenario has cut off. */
const ADMIN_TIMEOUT_MS = 30;

type Script = (stage: Stage, cast: Cast) => Promise<void>;
type Place = BrokerMachine | typeof ZOOKEEPER_HOST;

/** `a`, `b` and `c` hold the topic, and `a` leads. The controller holds nothing. */
export type Cast = Readonly<Record<'a' | 'b' | 'c' | 'controller', BrokerMachine>>;

export interface StageOptions extends Partial<SimulatedClusterOptions> {
  readonly replicationFactor?: number;
  /** The script leaves the cluster broken. */
  readonly endsBroken?: boolean;
}

/**
 * Makes a test of a script, on four brokers and a topic with one record. All checkers run throughout. Afterwards
 * every fault is undone, the cluster must come to rest, and each acknowledged record must be there.
 */
export function scenario(script: Script, options: StageOptions = {}): () => Promise<void> {
  return async () => {
    const overrides = { 'auto.leader.rebalance.enable': 'false', ...options.overrides };
    const cluster = new SimulatedCluster({ seed: 1, brokerCount: 4, ...options, overrides });
    const play = async (): Promise<void> => {
      const stage = new Stage(cluster);
      const controller = cluster.controller!;
      const [a, b, c] = cluster.machines.filter((machine) => machine !== controller) as [
        BrokerMachine,
        BrokerMachine,
        BrokerMachine,
      ];
      await stage.createTopic(TOPIC, [[a, b, c].slice(0, options.replicationFactor)]);
      await stage.write();
      await cluster.untilAtRest();
      stage.forgetLog();
      await script(stage, { a, b, c, controller });
      if (!options.endsBroken) await stage.finish();
    };
    await cluster
      .run(() => cluster.within(120_000, 'the scenario', play()))
      .catch((thrown: unknown) => {
        console.error(cluster.world.trace.lines.slice(-60).map(formatTraceLine).join('\n'));
        throw toError(thrown);
      });
  };
}

/** The verbs in which scenarios are written. */
export class Stage {
  readonly cluster: SimulatedCluster;
  readonly client: KafkaClient;
  #history = new RecordHistory(TOPIC);
  readonly #remedies = new Set<Remedy>();
  #valueCount = 0;
  #firstLine = 0;

  constructor(cluster: SimulatedCluster) {
    this.cluster = cluster;
    this.client = cluster.client('client', { requestTimeoutMs: 10_000 });
  }

  get state(): StoredPartition {
    return this.stateOf(TOPIC)!;
  }

  stateOf(name: string): StoredPartition | undefined {
    return this.cluster.partitions.find(({ topic }) => topic === name);
  }

  brokerOn(machine: BrokerMachine): Broker {
    assert(machine.broker, `${machine.host} is down`);
    return machine.broker;
  }

  logOn(machine: BrokerMachine, topic = TOPIC): Log {
    return this.brokerOn(machine).logManager.getLog(this.stateOf(topic)!.topicId, 0)!;
  }

  /** Undefined while it is not registered. */
  epochOf({ brokerId }: BrokerMachine): number | undefined {
    return this.cluster.world.zookeeper.store.tree.stat(`/brokers/ids/${brokerId}`)?.czxid;
  }

  /** Resolves with the time that it took. */
  async until(condition: () => unknown): Promise<number> {
    const startMs = this.cluster.nowMs;
    await this.cluster.until(() => (condition() ? undefined : `not yet ${String(condition)}`), 20_000);
    return this.cluster.nowMs - startMs;
  }

  /** Since the script began. */
  hasLogged(pattern: RegExp, machine?: BrokerMachine): boolean {
    return this.cluster.world.trace.lines
      .slice(this.#firstLine)
      .some((line) => pattern.test(line.message) && (!machine || hostOf(line) === machine.host));
  }

  forgetLog(): void {
    this.#firstLine = this.cluster.world.trace.lines.length;
  }

  async createTopic(name: string, partitions: BrokerMachine[][], config: Config = {}): Promise<void> {
    const assignments = partitions.map((replicas, partitionIndex) => ({
      partitionIndex,
      brokerIds: idsOf(replicas),
    }));
    const configs = Object.entries(config).map(([key, value]) => ({ name: key, value }));
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments, configs }];
    if (name === TOPIC) this.#history = new RecordHistory(TOPIC);
    await this.client.send(partitions[0]![0]!.brokerId, CreateTopicsApi, {
      topics,
      timeoutMs: ADMIN_TIMEOUT_MS,
    });
  }

  /** With acks=all, until it succeeds. The record must then outlive the scenario. */
  async write(count = 1): Promise<void> {
    for (let index = 0; index < count; index++) {
      const value = `record ${this.#valueCount++}`;
      const records = [{ key: Buffer.from('k'), value: Buffer.from(value) }];
      const identity = { producerId: this.#valueCount, producerEpoch: 0, baseSequence: 0 };
      this.#history.observe({
        key: 'k',
        value,
        offset: await this.client.produce(TOPIC, 0, records, identity),
      });
    }
  }

  /** One attempt at one broker. Resolves with the error code. */
  async writeAt(machine: BrokerMachine, acks: 1 | -1): Promise<number> {
    const records = buildBatch([{ value: Buffer.from(`attempt ${this.#valueCount++}`) }], { timestamp: -1 });
    const topicData = [{ name: TOPIC, partitionData: [{ index: 0, records }] }];
    const response = await this.clientOf(machine).sendToAny(ProduceApi, { acks, timeoutMs: 5000, topicData });
    return response.responses[0]!.partitionResponses[0]!.errorCode;
  }

  /** A new client that knows only this broker. */
  clientOf({ address }: BrokerMachine): KafkaClient {
    return this.cluster.client('client', { bootstrapServers: [address], requestTimeoutMs: 10_000 });
  }

  async reassign(replicas: BrokerMachine[], topic = TOPIC): Promise<void> {
    const topics = [{ name: topic, partitions: [{ partitionIndex: 0, replicas: idsOf(replicas) }] }];
    await this.clientOf(this.cluster.controller!).sendToAny(AlterPartitionReassignmentsApi, {
      topics,
      timeoutMs: ADMIN_TIMEOUT_MS,
    });
  }

  /** Makes an in-sync replica the preferred one, and has it elected. */
  async elect(leader: BrokerMachine, topic = TOPIC): Promise<void> {
    const others = this.cluster.machines.filter(
      (each) => each !== leader && this.stateOf(topic)!.replicas.includes(each.brokerId),
    );
    await this.reassign([leader, ...others], topic);
    const topicPartitions = [{ topic, partitions: [0] }];
    await this.clientOf(this.cluster.controller!).sendToAny(ElectLeadersApi, {
      topicPartitions,
      timeoutMs: ADMIN_TIMEOUT_MS,
    });
    assert.equal(this.stateOf(topic)?.leader, leader.brokerId);
  }

  /** Pushes as a controller would, and resolves with the outcome. */
  async push(
    machine: BrokerMachine,
    change: { controllerEpoch?: number; brokerEpoch?: number; update?: MetadataUpdate },
  ): Promise<string> {
    const { world } = this.cluster;
    const { metadataCache, clusterId, brokerId } = this.brokerOn(machine);
    const { controlEndpoint: address, epoch: brokerEpoch } = metadataCache.broker(brokerId)!;
    const clusterSecret = String(world.zookeeper.store.tree.data(ZnodePath.secret));
    const credentials = { clusterId, clusterSecret, brokerId: 99, incarnationId: 'stage' };
    const connection = await dial(world.spawn('stage', 'controller').platform, {
      address,
      credentials,
      brokerId,
      timeoutMs: 1000,
    });
    const request = {
      controllerEpoch: metadataCache.controllerEpoch,
      brokerEpoch,
      update: metadataCache.snapshot(),
      ...change,
    };
    return (await connection.request(UpdateMetadata, request, 1000)).outcome;
  }

  cut(machine: BrokerMachine, others: Place[]): Remedy {
    return this.#undoLater(cut(this.cluster, bothWays(machine.host, others.map(hostAt))));
  }

  cutOneWay(from: Place, to: Place): Remedy {
    return this.#undoLater(cut(this.cluster, [[hostAt(from), hostAt(to)]]));
  }

  /** From all but clients. */
  isolate(machine: BrokerMachine): Remedy {
    return this.cut(machine, [...this.cluster.machines, ZOOKEEPER_HOST]);
  }

  delay(from: Place, to: Place, delayMs: number): void {
    const { links } = this.cluster.world;
    links.delay(hostAt(from), hostAt(to), delayMs);
    this.#undoLater(() => links.delay(hostAt(from), hostAt(to), 0));
  }

  pause(machine: BrokerMachine, thread: 'main' | 'control' | 'fetcher' | '' = ''): Remedy {
    return this.#undoLater(pause(machine.threads.filter(({ name }) => name.startsWith(thread))));
  }

  /** Undoes every fault, and waits until the cluster is at rest. */
  async heal(): Promise<void> {
    for (const remedy of this.#remedies) remedy();
    for (const machine of this.cluster.machines) machine.start();
    await this.cluster.untilAtRest();
  }

  async finish(): Promise<void> {
    await this.heal();
    await this.write();
    const leader = this.cluster.machines[this.state.leader - 1]!;
    if (this.logOn(leader).logStartOffset === 0)
      this.#history.observeFinalLog(await readToEnd(this.client, TOPIC, 0));
    await this.cluster.untilAtRest();
  }

  #undoLater(undo: Remedy): Remedy {
    const remedy = (): void => {
      if (this.#remedies.delete(remedy)) undo();
    };
    this.#remedies.add(remedy);
    return remedy;
  }
}

export const idsOf = (machines: readonly BrokerMachine[]): number[] =>
  machines.map(({ brokerId }) => brokerId);
const hostAt = (place: Place): string => (typeof place === 'string' ? place : place.host);
