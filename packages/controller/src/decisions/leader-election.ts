// Candidates are tried in assignment order, so leadership spreads as the replicas were spread.
import { NO_LEADER, type PartitionState } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { withIsr } from './eligibility.ts';
import { type LogPosition, ORIGIN_NOW, type PartitionFacts, type Refusal, refuse } from './partition.ts';

/** A damaged replica never gives a wrong answer, so it may lead, but only for want of a more complete one. */
export function firstOnline(
  state: PartitionState,
  candidates: readonly number[],
  facts: PartitionFacts,
): number | undefined {
  let best: number | undefined;
  for (const id of state.replicas) {
    if (!candidates.includes(id) || facts.status(id) !== 'online') continue;
    if (facts.damagedOffsets(id) === 0) return id;
    if (best === undefined || facts.damagedOffsets(id) < facts.damagedOffsets(best)) best = id;
  }
  return best;
}

/** For a partition with no leader. Each rule is tried only if the safer ones before it found nobody. */
export function electOfflineLeader(state: PartitionState, facts: PartitionFacts): PartitionState {
  if (state.leader !== NO_LEADER) return state;
  const leader =
    firstOnline(state, state.isr, facts) ??
    firstOnline(state, state.eligibleLeaders, facts) ??
    recoveredLeader(state, facts);
  if (leader !== undefined) {
    return { ...withIsr(state, state.isr.includes(leader) ? state.isr : [...state.isr, leader]), leader };
  }
  const mayRisk = facts.allowsUncleanElection() && !isBetterCandidateComing(state, facts);
  return (mayRisk ? withUncleanLeader(state, facts) : undefined) ?? state;
}

/** A leader that is shutting down keeps the partition until an in-sync replica can take it. */
export function electControlledShutdownLeader(state: PartitionState, facts: PartitionFacts): PartitionState {
  if (state.leader === NO_LEADER || facts.status(state.leader) !== 'shutting-down') return state;
  const leader = firstOnline(state, state.isr, facts);
  return leader === undefined ? state : { ...state, leader };
}

export function replaceDamagedLeader(state: PartitionState, facts: PartitionFacts): PartitionState {
  if (state.leader === NO_LEADER || facts.damagedOffsets(state.leader) === 0) return state;
  const leader = firstOnline(state, state.isr, facts) ?? state.leader;
  return facts.damagedOffsets(leader) < facts.damagedOffsets(state.leader) ? { ...state, leader } : state;
}

export function electPreferredLeader(state: PartitionState, facts: PartitionFacts): PartitionState | Refusal {
  const [preferred = NO_LEADER] = state.replicas;
  if (state.leader === preferred) {
    return refuse(ErrorCode.ELECTION_NOT_NEEDED, 'The preferred replica leads already');
  }
  const isFit = facts.status(preferred) === 'online' && facts.damagedOffsets(preferred) === 0;
  if (state.isr.includes(preferred) && isFit) return { ...state, leader: preferred };
  return refuse(
    ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
    `Broker ${preferred} is not live, whole and in sync`,
  );
}

/** On an operator's request, whatever the topic's config says. */
export function electUncleanLeader(state: PartitionState, facts: PartitionFacts): PartitionState | Refusal {
  if (state.leader !== NO_LEADER) return refuse(ErrorCode.ELECTION_NOT_NEEDED, 'The partition has a leader');
  const elected = electOfflineLeader(state, facts);
  if (elected.leader !== NO_LEADER) return elected;
  return (
    withUncleanLeader(state, facts) ?? refuse(ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, 'No replica is live')
  );
}

/** Every replica has reported, and each that may lead has lost its log. No wait can bring such a partition back. */
export function isLost(state: PartitionState, facts: PartitionFacts): boolean {
  const members = [...state.isr, ...state.eligibleLeaders, ...state.lastKnownMembers];
  return (
    state.leader === NO_LEADER &&
    members.length > 0 &&
    members.every((id) => facts.status(id) === 'missing') &&
    state.replicas.every((id) => ['missing', 'online'].includes(facts.status(id)))
  );
}

/** An unclean election that spares every partition whose records may yet come back. */
export function startOver(state: PartitionState, facts: PartitionFacts): PartitionState | Refusal {
  if (isLost(state, facts)) return electUncleanLeader(state, facts);
  return refuse(ErrorCode.ELECTION_NOT_NEEDED, 'The partition is not known to have lost its logs');
}

/**
 * After every eligible replica has crashed. If fewer than min.insync.replicas of them lost writes, then among
 * any min.insync.replicas of them one lost nothing, and the greatest log holds all that was committed. Where a
 * single replica may commit, any of them may be the only one that has it all.
 */
function recoveredLeader(state: PartitionState, facts: PartitionFacts): number | undefined {
  if (state.isr.length + state.eligibleLeaders.length > 0) return undefined;
  if (isBetterCandidateComing(state, facts)) return undefined;
  const withLogs = state.lastKnownMembers.filter((id) => facts.status(id) !== 'missing');
  const ranked = rankByLogEnd(state, facts);
  const quorum = facts.minIsr(state) === 1 && facts.syncsSoleReplica ? Infinity : facts.minIsr(state);
  return ranked.length >= Math.min(quorum, withLogs.length) ? ranked[0] : undefined;
}

/** Whether a live replica that may hold more than the others has yet to be heard from. */
function isBetterCandidateComing(state: PartitionState, facts: PartitionFacts): boolean {
  const { isr, eligibleLeaders, lastKnownMembers } = state;
  return (
    [...isr, ...eligibleLeaders, ...lastKnownMembers].some((id) => facts.status(id) === 'unconfirmed') ||
    awaitedLogEnds(state, facts).length > 0
  );
}

/** The brokers to ask where their logs end. */
export function awaitedLogEnds(state: PartitionState, facts: PartitionFacts): number[] {
  return state.lastKnownMembers.filter(
    (id) => facts.status(id) === 'online' && facts.logEnd(id) === undefined,
  );
}

/** The last known members that have reported a log, greatest first: by last epoch, then by length. */
function rankByLogEnd(state: PartitionState, facts: PartitionFacts): number[] {
  const reports = state.replicas.flatMap((id): (LogPosition & { id: number })[] => {
    const logEnd = state.lastKnownMembers.includes(id) && facts.status(id) === 'online' && facts.logEnd(id);
    return logEnd ? [{ ...logEnd, id }] : [];
  });
  return reports
    .sort((left, right) => right.lastBatchEpoch - left.lastBatchEpoch || right.endOffset - left.endOffset)
    .map(({ id }) => id);
}

/** Whatever the new leader lacks is gone: the partition's history begins again from its log. */
function withUncleanLeader(state: PartitionState, facts: PartitionFacts): PartitionState | undefined {
  const leader =
    rankByLogEnd(state, facts)[0] ??
    firstOnline(state, state.replicas, facts) ??
    state.replicas.find((id) => facts.status(id) === 'missing');
  if (leader === undefined) return undefined;
  return {
    ...state,
    leader,
    isr: [leader],
    eligibleLeaders: [],
    lastKnownMembers: [],
    originVersion: ORIGIN_NOW,
  };
}
