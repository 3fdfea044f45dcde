import type { ReplicaReport, TopicPartition } from '@odradek/metadata';
import type { OffsetRange } from '@odradek/storage';
import type { FetcherManagerDescription } from './fetcher/abstract-fetcher-manager.ts';
import type { Partition, RepairState } from './partition/partition.ts';

const EXPLANATIONS: Record<RepairState, string> = {
  copying: 'it is being copied again',
  waiting: 'a replica that may have the records is out of reach',
  lost: 'no replica has the records',
  'no-room': 'its disk has no room for a second copy of the log',
};

export interface DamagedReplica extends TopicPartition {
  readonly ranges: readonly OffsetRange[];
  readonly repair: RepairState;
  /** The state of the repair, in words. */
  readonly explanation: string;
}

export interface FinishedRepair extends TopicPartition {
  readonly ranges: readonly OffsetRange[];
  /** The part that this replica left empty, as the leader, on an operator's word. */
  readonly givenUpRanges: readonly OffsetRange[];
  readonly finishedAtMs: number;
}

export interface DamageDescription {
  readonly damagedReplicas: readonly DamagedReplica[];
  /** The latest since the broker started, newest first. Most repairs are over before anybody looks. */
  readonly recentRepairs: readonly FinishedRepair[];
}

export function describeDamagedReplica({ topic, partition, log, repairState }: Partition): DamagedReplica {
  const explanation = EXPLANATIONS[repairState];
  return { topic, partition, ranges: log.damagedRanges, repair: repairState, explanation };
}

export interface ReplicaDescription extends TopicPartition {
  readonly role: 'leader' | 'follower';
  readonly leader: number;
  readonly leaderEpoch: number;
  readonly isr: readonly number[];
  /** On the leader: with fewer in the ISR, it refuses writes with acks=all. */
  readonly minIsr?: number;
  readonly logStartOffset: number;
  readonly highWatermark: number;
  readonly logEndOffset: number;
  readonly sizeBytes: number;
  readonly directory: string;
  readonly futureDirectory?: string;
  readonly damage?: { readonly ranges: readonly OffsetRange[]; readonly repair: RepairState };
  /** On the leader. An end offset is -1 until the follower has fetched. */
  readonly followers?: readonly { readonly brokerId: number; readonly endOffset: number }[];
}

/** This package's part of the broker's JSON view. */
export interface ReplicationDescription extends ReplicaReport, DamageDescription {
  readonly replicas: readonly ReplicaDescription[];
  readonly replicaFetcherManager: FetcherManagerDescription;
  readonly replicaAlterLogDirsManager: FetcherManagerDescription;
}

export function describeReplica(replica: Partition): ReplicaDescription {
  const { topic, partition, state, leadership, log } = replica;
  return {
    topic,
    partition,
    role: leadership ? 'leader' : 'follower',
    leader: state.leader,
    leaderEpoch: state.leaderEpoch,
    isr: (leadership ?? state).isr,
    minIsr: leadership?.minIsr,
    logStartOffset: log.logStartOffset,
    highWatermark: log.highWatermark,
    logEndOffset: log.logEndOffset,
    sizeBytes: log.sizeBytes,
    directory: log.directory,
    futureDirectory: replica.futureLog?.directory,
    damage:
      log.damagedRanges.length > 0 ? { ranges: log.damagedRanges, repair: replica.repairState } : undefined,
    followers: leadership?.followers.map(({ brokerId, endOffset }) => ({ brokerId, endOffset })),
  };
}
