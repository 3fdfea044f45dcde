// A reassignment adds the new replicas, waits until they are in sync, and only then removes the old ones.
import { NO_LEADER, type PartitionState } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import type { ReplicaAssignment } from '@odradek/zookeeper';
import { firstOnline } from './leader-election.ts';
import { NEW_PARTITION, type PartitionFacts, type Refusal, refuse, settledOn, without } from './partition.ts';

export function isReassigning(state: ReplicaAssignment): boolean {
  return state.addingReplicas.length + state.removingReplicas.length > 0;
}

/** Amid a reassignment, the factor that counts is the one that it is heading for. */
export function checkReplicationFactor(
  state: ReplicaAssignment,
  target: readonly number[],
): Refusal | undefined {
  const factor = without(state.replicas, state.removingReplicas).length;
  if (target.length === factor) return undefined;
  return refuse(
    ErrorCode.INVALID_REPLICATION_FACTOR,
    `This would change the replication factor from ${factor} to ${target.length}`,
  );
}

/** Starts a reassignment, or replaces the one under way. A null target cancels it. */
export function reassign(
  state: PartitionState,
  target: readonly number[] | null,
  facts: PartitionFacts,
): PartitionState | Refusal {
  if (!target && !isReassigning(state)) {
    return refuse(ErrorCode.NO_REASSIGNMENT_IN_PROGRESS, 'The partition is not being reassigned');
  }
  if (state.partitionEpoch === NEW_PARTITION) {
    return refuse(
      ErrorCode.INVALID_REPLICA_ASSIGNMENT,
      'The partition is still waiting for its first leader',
    );
  }
  const original = without(state.replicas, state.addingReplicas);
  const wanted = target ?? original;
  const removingReplicas = without(original, wanted);
  const replicas = [...wanted, ...removingReplicas];
  const next = withAssignment(
    state,
    { replicas, addingReplicas: without(wanted, original), removingReplicas },
    facts,
  );
  return (
    next ??
    refuse(
      ErrorCode.INVALID_REPLICA_ASSIGNMENT,
      'This would drop replicas that the committed records depend on. Wait until the others are in sync.',
    )
  );
}

export function completeReassignment(state: PartitionState, facts: PartitionFacts): PartitionState {
  if (!isReassigning(state) || state.leader === NO_LEADER) return state;
  const target = without(state.replicas, state.removingReplicas);
  if (!target.every((id) => state.isr.includes(id))) return state;
  return withAssignment(state, settledOn(target), facts) ?? state;
}

/** Undefined if the partition cannot do without the replicas that it would lose. */
function withAssignment(
  state: PartitionState,
  assignment: ReplicaAssignment,
  facts: PartitionFacts,
): PartitionState | undefined {
  const dropped = without(state.replicas, assignment.replicas);
  const next = {
    ...state,
    ...assignment,
    isr: without(state.isr, dropped),
    eligibleLeaders: without(state.eligibleLeaders, dropped),
    lastKnownMembers: without(state.lastKnownMembers, dropped),
    offlineReplicas: without(state.offlineReplicas, dropped),
  };
  const memberCount = countMembers(next);
  const losesMembers = memberCount < countMembers(state);
  if (losesMembers && (state.leader === NO_LEADER || memberCount < facts.minIsr(next))) return undefined;
  const leader = dropped.includes(state.leader) ? firstOnline(next, next.isr, facts) : state.leader;
  return leader === undefined ? undefined : { ...next, leader };
}

/** How many replicas were given every committed record. Durability rests on min.insync.replicas of them. */
function countMembers({ isr, eligibleLeaders, lastKnownMembers }: PartitionState): number {
  return isr.length + eligibleLeaders.length + lastKnownMembers.length;
}
