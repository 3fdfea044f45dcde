import { type ClusterMetadata, partitionName } from '@odradek/client';
import type { ReplicationDescription } from '@odradek/replication';
import type { FetcherManagerView, LinkView, PartitionView, ReplicaStatus } from '../messages.ts';

const MAX_NAMED_PARTITIONS = 50;

type PartitionMetadata = ClusterMetadata['topics'][number]['partitions'][number];
export type Replica = ReplicationDescription['replicas'][number];
export type Replicas = ReadonlyMap<string, Replica>;

/**
 * Roles come from the newest metadata cache, and offsets from the brokers that hold the logs.
 * `liveIds` overrules the cache, which nobody updates once the last broker has gone.
 */
export function partitionViews(
  topics: ClusterMetadata['topics'],
  liveIds: ReadonlySet<number>,
  replicasOf: (brokerId: number) => Replicas | undefined,
): Map<string, PartitionView> {
  const views = new Map<string, PartitionView>();
  for (const { name: topicName, partitions } of topics) {
    const topic = topicName ?? '';
    for (const state of partitions) {
      const name = partitionName({ topic, partition: state.partitionIndex });
      const leader = liveIds.has(state.leaderId) ? state.leaderId : null;
      views.set(name, {
        topic,
        partition: state.partitionIndex,
        leader,
        leaderEpoch: state.leaderEpoch,
        isr: state.isrNodes,
        highWatermark: leader === null ? null : (replicasOf(leader)?.get(name)?.highWatermark ?? null),
        replicas: state.replicaNodes.map((brokerId) => ({
          brokerId,
          status: liveIds.has(brokerId) ? replicaStatus(state, brokerId) : 'offline',
          logEndOffset: replicasOf(brokerId)?.get(name)?.logEndOffset ?? null,
        })),
      });
    }
  }
  return views;
}

/** The partitions whose leader has gone since `topics` were read, or that a live replica in the ISR is about to lead. */
export function countElecting(topics: ClusterMetadata['topics'], liveIds: ReadonlySet<number>): number {
  const isElecting = ({ leaderId, isrNodes }: PartitionMetadata): boolean =>
    leaderId < 0 ? isrNodes.some((id) => liveIds.has(id)) : !liveIds.has(leaderId);
  return topics.reduce((count, { partitions }) => count + partitions.filter(isElecting).length, 0);
}

function replicaStatus(state: PartitionMetadata, brokerId: number): ReplicaStatus {
  if (state.leaderId === brokerId) return 'leader';
  if (state.offlineReplicas.includes(brokerId)) return 'offline';
  return state.isrNodes.includes(brokerId) ? 'in-sync' : 'lagging';
}

/** The four figures are those of Kafka's AbstractFetcherManager. */
export function fetcherViews(state: ReplicationDescription): FetcherManagerView[] {
  const managers = [
    ['ReplicaFetcherManager', state.replicaFetcherManager],
    ['ReplicaAlterLogDirsManager', state.replicaAlterLogDirsManager],
  ] as const;
  return managers.map(([name, { threads, failedPartitions }]) => ({
    name,
    maxLag: Math.max(0, ...threads.map(({ maxLag }) => maxLag)),
    minFetchRate: threads.length > 0 ? Math.min(...threads.map((it) => it.fetchesPerSecond)) : 0,
    failedPartitionsCount: failedPartitions.length,
    deadThreadCount: threads.filter(({ isDead }) => isDead).length,
    threads: threads.map(({ fetcherId, partitions, ...thread }) => ({
      ...thread,
      partitions: partitions.slice(0, MAX_NAMED_PARTITIONS),
    })),
  }));
}

/** Lag is what each leader sees, since a follower that is cut off does not know how far behind it is. */
export function linksFrom(
  leaderId: number,
  { replicas }: Pick<ReplicationDescription, 'replicas'>,
): Omit<LinkView, 'fetchesPerSecond'>[] {
  const links = new Map<number, { partitionCount: number; maxLag: number | null }>();
  for (const { followers = [], logEndOffset } of replicas) {
    for (const { brokerId, endOffset } of followers) {
      const link = links.get(brokerId) ?? { partitionCount: 0, maxLag: 0 };
      link.partitionCount++;
      link.maxLag =
        endOffset < 0 || link.maxLag === null ? null : Math.max(link.maxLag, logEndOffset - endOffset);
      links.set(brokerId, link);
    }
  }
  return [...links].map(([followerId, link]) => ({ leaderId, followerId, ...link }));
}
