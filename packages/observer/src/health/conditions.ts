/** The worst first. */
export const CONDITIONS = ['offline', 'under-replicated', 'healthy'] as const;
export type PartitionCondition = (typeof CONDITIONS)[number];

/** `leader` is null unless its broker is alive. */
export function conditionOfPartition(partition: {
  readonly leader: number | null;
  readonly isr: readonly unknown[];
  readonly replicas: readonly unknown[];
}): PartitionCondition {
  if (partition.leader === null) return 'offline';
  return partition.isr.length < partition.replicas.length ? 'under-replicated' : 'healthy';
}

/** In one word; `running` is the only good one. */
export function conditionOfBroker({ fault, status, isRegistered }: BrokerFacts): string {
  if (status === 'down') return status;
  return fault ?? (status === 'running' && !isRegistered ? 'unregistered' : status);
}

interface BrokerFacts {
  readonly fault: string | null;
  readonly status: string;
  readonly isRegistered: boolean;
}

interface ClusterFacts {
  readonly brokers: readonly BrokerFacts[];
  readonly controllerId: number | null;
  readonly offlineCount: number | null;
  readonly underReplicatedCount: number | null;
  readonly damage: { readonly replicas: readonly { readonly repair: string }[] };
}

/** Unlike `healthProblems`, which lists what a wait will mend, this counts a stopped broker against the cluster. */
export function conditionOfCluster(
  cluster: ClusterFacts,
): 'Unavailable' | 'Records lost' | 'Degraded' | 'Healthy' {
  const { brokers, damage } = cluster;
  if (cluster.controllerId === null || cluster.offlineCount) return 'Unavailable';
  if (damage.replicas.some(({ repair }) => repair === 'lost')) return 'Records lost';
  const isWhole = brokers.every((broker) => conditionOfBroker(broker) === 'running');
  return isWhole && !cluster.underReplicatedCount && damage.replicas.length === 0 ? 'Healthy' : 'Degraded';
}
