import type { PartitionState } from '@odradek/metadata';
import {
  type LogPosition,
  newPartition,
  type PartitionFacts,
  type ReplicaStatus,
  settledOn,
} from '../decisions/partition.ts';

/** Replicas 1, 2 and 3, all in sync and led by 1, unless `fields` says otherwise. */
export function partition(fields: Partial<PartitionState> = {}): PartitionState {
  const healthy = { leader: 1, leaderEpoch: 5, partitionEpoch: 8, isr: [1, 2, 3] };
  return { ...newPartition(0, settledOn([1, 2, 3])), ...healthy, ...fields };
}

/** Every replica that `statuses` leaves out is online. */
export function facts(
  statuses: Record<number, ReplicaStatus> = {},
  {
    minIsr = 2,
    unclean = false,
    logEnds = {} as Record<number, LogPosition | null>,
    damage = {} as Record<number, number>,
    syncsSoleReplica = false,
  } = {},
): PartitionFacts {
  return {
    status: (id) => statuses[id] ?? 'online',
    damagedOffsets: (id) => damage[id] ?? 0,
    syncsSoleReplica,
    minIsr: () => minIsr,
    allowsUncleanElection: () => unclean,
    logEnd: (id) => logEnds[id],
  };
}
