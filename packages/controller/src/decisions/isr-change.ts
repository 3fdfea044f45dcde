import type { IsrChange, PartitionState } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { forgetFormerMembers, isBarredByDamage, withIsr } from './eligibility.ts';
import { type PartitionFacts, type Refusal, refuse, without } from './partition.ts';

/** A leader's proposal for its ISR (KIP-497). The checks come in Kafka's order, which leaders rely on. */
export function decideIsrChange(
  state: PartitionState,
  proposal: IsrChange & { readonly leaderId: number },
  facts: PartitionFacts,
  brokerEpochOf: (brokerId: number) => number | undefined,
): PartitionState | Refusal {
  const isr = proposal.isr.map((member) => member.brokerId);
  if (proposal.leaderEpoch > state.leaderEpoch || proposal.partitionEpoch > state.partitionEpoch) {
    return refuse(ErrorCode.NOT_CONTROLLER, 'The leader has heard from a later controller');
  }
  if (proposal.leaderEpoch < state.leaderEpoch) {
    return refuse(ErrorCode.FENCED_LEADER_EPOCH, 'The partition has a later leader epoch');
  }
  const isWellFormed =
    proposal.leaderId === state.leader &&
    isr.includes(state.leader) &&
    new Set(isr).size === isr.length &&
    without(isr, state.replicas).length === 0;
  if (!isWellFormed)
    return refuse(ErrorCode.INVALID_REQUEST, 'The ISR must be replicas, the leader among them');

  const joiners = proposal.isr.filter(({ brokerId }) => !state.isr.includes(brokerId));
  if (joiners.length === 0 && isr.length === state.isr.length) {
    // A leader that is alone says so that it has synced. Anything else repeats a request whose answer was lost.
    const isSynced = proposal.partitionEpoch === state.partitionEpoch && isr.length >= facts.minIsr(state);
    return isSynced && state.lastKnownMembers.length > 0 ? { ...state, lastKnownMembers: [] } : state;
  }
  if (proposal.partitionEpoch < state.partitionEpoch) {
    return refuse(ErrorCode.INVALID_UPDATE_VERSION, 'The partition has changed since the proposal');
  }
  // KIP-903: what the leader saw of a follower says nothing about that broker after a restart.
  const isEligible = joiners.every(
    ({ brokerId, brokerEpoch }) =>
      brokerEpoch === brokerEpochOf(brokerId) && ['online', 'unconfirmed'].includes(facts.status(brokerId)),
  );
  if (!isEligible)
    return refuse(ErrorCode.INELIGIBLE_REPLICA, 'A new member is not live at that broker epoch');
  if (joiners.some(({ brokerId }) => isBarredByDamage(state, brokerId, facts))) {
    return refuse(ErrorCode.INELIGIBLE_REPLICA, 'A new member is damaged');
  }
  return forgetFormerMembers(withIsr(state, isr), facts);
}
