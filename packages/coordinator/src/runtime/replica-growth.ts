import type { BrokerInfo, PartitionState, Reassignment, TopicImage } from '@odradek/metadata';

const WANTED_REPLICAS = 3;

/** The replication factor of an internal topic for which none is configured. */
export function replicationFactorFor(brokers: readonly BrokerInfo[]): number {
  return Math.max(1, Math.min(WANTED_REPLICAS, brokers.filter((broker) => !broker.isShuttingDown).length));
}

/** The reassignments that give more replicas to a topic created when the cluster was smaller. None removes any. */
export function planReplicaGrowth(topic: TopicImage, brokers: readonly BrokerInfo[]): Reassignment[] {
  const available = brokers.filter((broker) => !broker.isShuttingDown);
  return topic.partitions.flatMap((state) => {
    const isMoving = state.addingReplicas.length > 0 || state.removingReplicas.length > 0;
    // The controller refuses a target that names a broker which is down.
    const isWhole = state.replicas.every((id) => available.some((broker) => broker.id === id));
    if (isMoving || !isWhole || state.replicas.length >= replicationFactorFor(available)) return [];
    return { topic: topic.name, partition: state.partition, replicas: grownReplicas(state, available) };
  });
}

function grownReplicas({ partition, replicas }: PartitionState, available: readonly BrokerInfo[]): number[] {
  const chosen = available.filter(({ id }) => replicas.includes(id));
  while (chosen.length < replicationFactorFor(available)) {
    const others = available.filter((broker) => !chosen.includes(broker));
    const inNewRacks = others.filter(({ rack }) => chosen.every((broker) => broker.rack !== rack));
    chosen.push(...rotated(inNewRacks.length > 0 ? inNewRacks : others, partition).slice(0, 1));
  }
  // Rotating spreads the preferred leaders, and with them the coordinators' work.
  return rotated(chosen, partition).map(({ id }) => id);
}

function rotated<T>(items: readonly T[], by: number): T[] {
  const start = by % items.length;
  return [...items.slice(start), ...items.slice(0, start)];
}
