import type { KafkaClient } from '@odradek/client';
import {
  AlterPartitionReassignmentsApi,
  AlterReplicaLogDirsApi,
  ConfigResourceType,
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteTopicsApi,
  ElectLeadersApi,
  IncrementalAlterConfigsApi,
} from '@odradek/protocol';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { keepDoing, type Workload } from './workload.ts';

const SCRATCH_TOPIC = 'scratch';
const TIMEOUT_MS = 1000;

/** An operator who never rests. The other workloads and the checkers see whether harm comes of it. */
export class AdminWorkload implements Workload {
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
    return keepDoing(this.#cluster, isOver, 300, () => {
      const [name, operation] = this.#cluster.pick(operations);
      this.#cluster.world.trace.record('operator', 'info', name);
      return operation();
    });
  }

  async verify(): Promise<void> {
    await this.#cluster.until(() => {
      const moving = this.#cluster.partitions.find(({ replicas }) => replicas.length > 3);
      return moving && `${moving.topic}-${moving.partition} is still being reassigned`;
    });
  }

  #operations(): Record<string, () => Promise<unknown>> {
    const cluster = this.#cluster;
    const client = this.#client;
    const timeoutMs = TIMEOUT_MS;
    const reassign = (replicas: number[] | null): Promise<unknown> => {
      const { topic, partition } = cluster.pick(cluster.partitions);
      const topics = [{ name: topic, partitions: [{ partitionIndex: partition, replicas }] }];
      return client.sendToAny(AlterPartitionReassignmentsApi, { topics, timeoutMs });
    };
    return {
      'Create a topic': () =>
        client.sendToAny(CreateTopicsApi, {
          topics: [{ name: SCRATCH_TOPIC, numPartitions: 1, replicationFactor: 3 }],
          timeoutMs,
        }),
      'Delete a topic': () =>
        client.sendToAny(DeleteTopicsApi, { topics: [{ name: SCRATCH_TOPIC }], timeoutMs }),
      'Add partitions': () =>
        client.sendToAny(CreatePartitionsApi, {
          topics: [{ name: SCRATCH_TOPIC, count: 2, assignments: null }],
          timeoutMs,
        }),
      'Elect preferred leaders': () =>
        client.sendToAny(ElectLeadersApi, { topicPartitions: null, timeoutMs }),
      'Reassign a partition': () => reassign(this.#threeBrokers()),
      'Cancel a reassignment': () => reassign(null),
      'Move a replica to another directory': () => {
        const { topic, partition } = cluster.pick(cluster.partitions);
        const { brokerId, logDirectories } = cluster.pick(cluster.machines);
        const dirs = [
          { path: cluster.pick(logDirectories), topics: [{ name: topic, partitions: [partition] }] },
        ];
        return client.send(brokerId, AlterReplicaLogDirsApi, { dirs });
      },
      'Resize a fetcher pool': () => {
        const configs = [{ name: 'num.replica.fetchers', value: cluster.pick(['1', '2', '3']) }];
        const resourceName = String(cluster.pick(cluster.machines).brokerId);
        return client.sendToAny(IncrementalAlterConfigsApi, {
          resources: [{ resourceType: ConfigResourceType.BROKER, resourceName, configs }],
        });
      },
    };
  }

  #threeBrokers(): number[] {
    const chosen = new Set<number>();
    while (chosen.size < 3) chosen.add(this.#cluster.pick(this.#cluster.machines).brokerId);
    return [...chosen];
  }
}
