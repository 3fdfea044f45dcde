import type { PartitionState } from '@odradek/metadata';
import { distrust, forgetFormerMembers, isBarredByDamage, leaveIsr } from './eligibility.ts';
import {
  electControlledShutdownLeader,
  electOfflineLeader,
  replaceDamagedLeader,
} from './leader-election.ts';
import {
  isSameList,
  NEW_PARTITION,
  ORIGIN_NOW,
  type PartitionFacts,
  type ReplicaStatus,
  without,
} from './partition.ts';
import { completeReassignment } from './reassignment.ts';

type Step = (state: PartitionState, facts: PartitionFacts) => PartitionState;

const FAILED: readonly ReplicaStatus[] = ['dead', 'offline', 'unclean', 'missing'];
const SUSPECT: readonly ReplicaStatus[] = ['unclean', 'missing'];

/**
 * All the logs of a new partition are empty, so any replica holds all that is committed. The online ones are
 * the ISR. The others are eligible until commits begin, like any that have left it.
 */
const initialize: Step = (state, facts) => {
  if (state.partitionEpoch !== NEW_PARTITION) return state;
  const isr = state.replicas.filter((id) => facts.status(id) === 'online');
  if (isr.length === 0) return state;
  return { ...state, isr, eligibleLeaders: without(state.replicas, isr), originVersion: ORIGIN_NOW };
};

const markOfflineReplicas: Step = (state, facts) => {
  const offlineReplicas = state.replicas.filter((id) => facts.status(id) === 'offline');
  return isSameList(offlineReplicas, state.offlineReplicas) ? state : { ...state, offlineReplicas };
};

const dropFailedReplicas: Step = (state, facts) =>
  distrust(
    leaveIsr(state, (id) => FAILED.includes(facts.status(id))),
    (id) => SUSPECT.includes(facts.status(id)),
  );

const dropShuttingDownFollowers: Step = (state, facts) =>
  leaveIsr(state, (id) => id !== state.leader && facts.status(id) === 'shutting-down');

const dropDamagedFollowers: Step = (state, facts) =>
  leaveIsr(state, (id) => isBarredByDamage(state, id, facts));

const STEPS: readonly Step[] = [
  // First as well as last: min.insync.replicas may have been lowered, and commits made, since the last pass.
  forgetFormerMembers,
  markOfflineReplicas,
  dropFailedReplicas,
  electOfflineLeader,
  electControlledShutdownLeader,
  replaceDamagedLeader,
  dropShuttingDownFollowers,
  dropDamagedFollowers,
  completeReassignment,
  forgetFormerMembers,
];

/**
 * Brings one partition into line with the facts. This one function stands for Kafka's partition and replica
 * state machines. It looks at what is, not at what happened, so it is safe to run at any time, and a new
 * controller finishes whatever its predecessor began by running it on every partition.
 */
export function reconcilePartition(state: PartitionState, facts: PartitionFacts): PartitionState {
  let next = initialize(state, facts);
  if (next.partitionEpoch === NEW_PARTITION && next.isr.length === 0) return next;
  for (const step of STEPS) next = step(next, facts);
  return next;
}
