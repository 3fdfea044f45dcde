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

export interface BrokerFacts {
  readonly fault: string | null;
  readonly status: string;
  readonly isRegistered: boolean;
}
