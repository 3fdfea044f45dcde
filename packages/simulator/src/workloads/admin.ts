import type { KafkaClient } from '@odradek/client';
import {
  AlterPartitionReassignmentsApi,
  AlterReplicaLogDirsApi,
  ConfigResourceType,
  CreatePartitionsApi,
  ElectLeadersApi,
  ErrorCode,
  IncrementalAlterConfigsApi,
} from '@odradek/protocol';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { SCRATCH_TOPIC } from './scratch-topic.ts';
import { DEAD_LETTER_TOPIC } from './share-group.ts';
import { checkCodes, keepDoing, type Workload } from './workload.ts';

const TIMEOUT_MS = 1000;

/** Sends a request. Its answer may hold the refusals that are listed, since the operator does not look first. */
type Operation = readonly [send: () => Promise<unknown>, ...refusals: number[]];

/** An operator who never rests. The other workloads and the checkers see whether harm comes of it. */
export class AdminWorkload implements Workload {
  readonly name = 'the operator';
  readonly #cluster: SimulatedCluster;
  readonly #client: KafkaClient;

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
    this.#client = cluster.client('operator', { retryTimeoutMs: 0 });
  }

  prepare(): Promise<void> {
    return Promise.resolve();
  }

  run(isOver: () => boolean): Promise<void> {
    const operations = Object.entries(this.#operations());
    return keepDoing(this.#cluster, isOver, 200, async () => {
      const [name, [send, ...refusals]] = this.#cluster.pick(operations);
      this.#cluster.world.trace.record('operator', 'info', name);
      checkCodes(name, await send(), refusals);
    });
  }

  /** The cluster's own checks see to it that each reassignment and move ends. */
  verify(): Promise<void> {
    return Promise.resolve();
  }

  #operations(): Record<string, Operation> {
    const cluster = this.#cluster;
    const client = this.#client;
    const timeoutMs = TIMEOUT_MS;
    const reassign = (replicas: number[] | null): Promise<unknown> => {
      const { topic, partition } = cluster.pick(cluster.partitions);
      const topics = [{ name: topic, partitions: [{ partitionIndex: partition, replicas }] }];
      return client.sendToAny(AlterPartitionReassignmentsApi, { topics, timeoutMs });
    };
    const addPartitions = (): Promise<unknown> =>
      client.sendToAny(CreatePartitionsApi, {
        topics: [{ name: SCRATCH_TOPIC, count: 2, assignments: null }],
        timeoutMs,
      });
    return {
      'Add partitions': [
        addPartitions,
        ErrorCode.INVALID_PARTITIONS,
        ErrorCode.INVALID_REPLICATION_FACTOR,
        ErrorCode.REASSIGNMENT_IN_PROGRESS,
      ],
      'Elect preferred leaders': [
        () => client.sendToAny(ElectLeadersApi, { topicPartitions: null, timeoutMs }),
        ErrorCode.ELECTION_NOT_NEEDED,
        ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
      ],
      'Reassign a partition': [() => reassign(this.#threeBrokers()), ErrorCode.INVALID_REPLICA_ASSIGNMENT],
      'Cancel a reassignment': [
        () => reassign(null),
        ErrorCode.NO_REASSIGNMENT_IN_PROGRESS,
        ErrorCode.INVALID_REPLICA_ASSIGNMENT,
      ],
      'Move a replica to another directory': [() => this.#moveReplica()],
      'Resize a fetcher pool': [
        () => this.#configureBroker('num.replica.fetchers', ['1', '2', '3']),
        ErrorCode.INVALID_REQUEST,
      ],
      'Throttle moves': [
        () => this.#configureBroker('replica.alter.log.dirs.io.max.bytes.per.second', ['3000']),
      ],
      'Change min.insync.replicas': [
        () =>
          this.#configure(
            ConfigResourceType.TOPIC,
            // A change makes a lost config an empty one, and the topic would then refuse dead letters.
            cluster.pick(cluster.partitions.filter(({ topic }) => topic !== DEAD_LETTER_TOPIC)).topic,
            'min.insync.replicas',
            ['2', '2', '3'],
          ),
      ],
    };
  }

  #moveReplica(): Promise<unknown> {
    const cluster = this.#cluster;
    const { topic, partition, replicas } = cluster.pick(cluster.partitions);
    const hosts = cluster.machines.filter(({ brokerId }) => replicas.includes(brokerId));
    const { brokerId, logDirectories } = cluster.pick(hosts);
    const dirs = [{ path: cluster.pick(logDirectories), topics: [{ name: topic, partitions: [partition] }] }];
    return this.#client.send(brokerId, AlterReplicaLogDirsApi, { dirs });
  }

  #configureBroker(name: string, values: readonly string[]): Promise<unknown> {
    const { brokerId } = this.#cluster.pick(this.#cluster.machines);
    return this.#configure(ConfigResourceType.BROKER, String(brokerId), name, values);
  }

  #configure(
    resourceType: number,
    resourceName: string,
    name: string,
    values: readonly string[],
  ): Promise<unknown> {
    const configs = [{ name, value: this.#cluster.pick(values) }];
    return this.#client.sendToAny(IncrementalAlterConfigsApi, {
      resources: [{ resourceType, resourceName, configs }],
    });
  }

  #threeBrokers(): number[] {
    const chosen = new Set<number>();
    while (chosen.size < 3) chosen.add(this.#cluster.pick(this.#cluster.machines).brokerId);
    return [...chosen];
  }
}
