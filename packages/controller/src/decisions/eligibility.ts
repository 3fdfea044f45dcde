// Who may lead (KIP-966). A replica moves down through three sets, and up only by rejoining the ISR:
//
//   isr               the high watermark waits for it
//   eligibleLeaders   it holds all that is committed, because nothing has been committed since it left the ISR
//   lastKnownMembers  it held all that is committed, but may since have lost some of it
import { NO_LEADER, type PartitionState } from '@odradek/metadata';
import { type PartitionFacts, without } from './partition.ts';

/** Those who leave become eligible, until `forgetFormerMembers` finds that commits go on without them. */
export function withIsr(state: PartitionState, isr: readonly number[]): PartitionState {
  return {
    ...state,
    isr,
    leader: isr.includes(state.leader) ? state.leader : NO_LEADER,
    eligibleLeaders: without([...state.eligibleLeaders, ...state.isr], isr),
    lastKnownMembers: without(state.lastKnownMembers, isr),
  };
}

export function leaveIsr(state: PartitionState, isLeaving: (id: number) => boolean): PartitionState {
  return state.isr.some(isLeaving) ? withIsr(state, without(state.isr, state.isr.filter(isLeaving))) : state;
}

/** Where the leader is damaged too, the others stay, so that writes go on whatever becomes of the damage. */
export function isBarredByDamage(state: PartitionState, brokerId: number, facts: PartitionFacts): boolean {
  return (
    facts.damagedOffsets(brokerId) > 0 &&
    state.leader !== NO_LEADER &&
    facts.damagedOffsets(state.leader) === 0
  );
}

/** Takes eligibility away from replicas whose logs can no longer be trusted to be whole. */
export function distrust(state: PartitionState, isSuspect: (id: number) => boolean): PartitionState {
  const suspects = state.eligibleLeaders.filter(isSuspect);
  if (suspects.length === 0) return state;
  return {
    ...state,
    eligibleLeaders: without(state.eligibleLeaders, suspects),
    lastKnownMembers: [...state.lastKnownMembers, ...suspects],
  };
}

/**
 * Under a leader with enough in-sync replicas the high watermark moves, and former members fall behind it.
 * A leader that is alone may not have synced what they helped to commit, so they stay known until it says so.
 * Under any leader, a replica that lost its log is let go, which tells its broker to copy the log afresh.
 */
export function forgetFormerMembers(state: PartitionState, facts: PartitionFacts): PartitionState {
  const { leader, isr, eligibleLeaders, lastKnownMembers } = state;
  if (leader === NO_LEADER || eligibleLeaders.length + lastKnownMembers.length === 0) return state;
  const withLogs = (ids: readonly number[]): number[] => ids.filter((id) => facts.status(id) !== 'missing');
  if (isr.length < facts.minIsr(state)) return { ...state, lastKnownMembers: withLogs(lastKnownMembers) };
  const isAlone = isr.length === 1 && facts.syncsSoleReplica;
  const former = isAlone ? withLogs([...lastKnownMembers, ...eligibleLeaders]) : [];
  return { ...state, eligibleLeaders: [], lastKnownMembers: former };
}
