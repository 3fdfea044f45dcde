import { type BrokerFacts, conditionOfBroker } from './conditions.ts';

export type ClusterCondition =
  'No answer' | 'Unavailable' | 'Failing over' | 'Refusing writes' | 'Records lost' | 'Degraded' | 'Healthy';

interface Member extends BrokerFacts {
  /** Its process has ended, though ZooKeeper may not know it yet. */
  readonly isGone: boolean;
}

/** A count is null if it was not observed. */
export interface ClusterFacts {
  readonly brokers: readonly Member[];
  readonly controllerId: number | null;
  readonly partitionCount: number | null;
  /** The partitions have changed, and the brokers that are asked do not say how. */
  readonly arePartitionsStale: boolean;
  readonly offlineCount: number | null;
  /** The offline partitions about which the controller has yet to decide. */
  readonly electingCount: number | null;
  readonly underMinIsrCount: number | null;
  readonly underReplicatedCount: number | null;
  /** The brokers' min.insync.replicas. */
  readonly defaultMinIsr: number | null;
  readonly damage: { readonly replicas: readonly { readonly repair: string }[] };
}

/** It no longer serves as it should, and yet the others still count on it. */
export function isLeaving({ isRegistered, isGone, fault, status }: Member): boolean {
  return isRegistered && (isGone || fault !== null || status === 'stopping');
}

const stayingBrokers = ({ brokers }: ClusterFacts): Member[] =>
  brokers.filter((broker) => broker.isRegistered && !isLeaving(broker));

/** Brokers seem to be left, but none of them answers the observer. */
export function isOutOfReach(cluster: ClusterFacts): boolean {
  const staying = stayingBrokers(cluster);
  return staying.length > 0 && staying.every(({ status }) => status === 'down' || status === 'silent');
}

/** A cluster that has no partition yet is no better off for it. */
export function lacksBrokersForTopics(cluster: ClusterFacts): boolean {
  const neededCount = Math.min(cluster.defaultMinIsr ?? 1, cluster.brokers.length);
  return cluster.partitionCount === 0 && stayingBrokers(cluster).length < neededCount;
}

/**
 * The worst that is so now. Unlike `healthProblems`, which lists what a wait will mend, this counts a stopped broker
 * against the cluster. It is failing over only while a broker is left that can take over.
 */
export function conditionOfCluster(cluster: ClusterFacts): ClusterCondition {
  const { brokers, damage } = cluster;
  const staying = stayingBrokers(cluster);
  const electingCount = cluster.electingCount ?? 0;
  if (staying.length === 0) return 'Unavailable';
  if (isOutOfReach(cluster) || cluster.arePartitionsStale) return 'No answer';
  if ((cluster.offlineCount ?? 0) > electingCount) return 'Unavailable';
  if (cluster.controllerId === null || electingCount > 0 || brokers.some(isLeaving)) return 'Failing over';
  if (cluster.underMinIsrCount || lacksBrokersForTopics(cluster)) return 'Refusing writes';
  if (damage.replicas.some(({ repair }) => repair === 'lost')) return 'Records lost';
  const isWhole = brokers.every((broker) => conditionOfBroker(broker) === 'running');
  return isWhole && !cluster.underReplicatedCount && damage.replicas.length === 0 ? 'Healthy' : 'Degraded';
}
