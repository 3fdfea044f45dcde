import type { TopicPartition } from '@odradek/metadata';
import type { OffsetRange } from '@odradek/storage';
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
