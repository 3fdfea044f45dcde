// Which transition the classic requests, the clock and the log make, according to the type of the group.
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { admissionError } from './classic/admission.ts';
import { ClassicGroup } from './classic/classic-group.ts';
import { nextClassicDeadlineMs, passClassicDeadlines } from './classic/deadlines.ts';
import { join as joinClassic, type JoinRequest } from './classic/join.ts';
import { type JoinReply, refuseHeldRequests, type SyncReply } from './classic/member.ts';
import {
  leave as leaveClassic,
  type Leaver,
  type LeaveResult,
  prepareRebalance,
} from './classic/rebalance.ts';
import { settleAssignment, sync as syncClassic, type SyncRequest } from './classic/sync.ts';
import { joinAsClassic, leaveAsClassic, syncAsClassic } from './consumer/classic-members.ts';
import { removeConsumers } from './consumer/removal.ts';
import { Draft } from './epochs/epoch-group.ts';
import { overdueMembers, removeMembers, startDeadlines } from './epochs/removal.ts';
import { raiseEpoch } from './epochs/steps.ts';
import type { Group } from './group.ts';
import { beginStep, type Context, type Outcome } from './transition.ts';

/** An empty consumer or streams group gives way to a classic member, if that would be let into a new group. Its offsets stay. */
export function makeWayFor(
  { membership }: Group,
  request: JoinRequest,
  { settings }: Context,
): Outcome<JoinReply | undefined> {
  const errorCode = admissionError(new ClassicGroup(), { ...request, isGroupKnown: false }, settings);
  if (errorCode !== ErrorCode.NONE)
    return { records: [], response: { errorCode, memberId: request.memberId } };
  return { records: membership.tombstones(), response: undefined };
}

export function join(
  { membership, isVacant }: Group,
  request: JoinRequest,
  context: Context,
): Outcome<JoinReply | undefined> {
  if (membership.type === 'consumer') return joinAsClassic(membership, request, context);
  if (membership.type !== 'classic') throw new KafkaError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  return joinClassic(membership, { ...request, isGroupKnown: !isVacant }, context);
}

export function sync(
  { membership }: Group,
  request: SyncRequest,
  context: Context,
): Outcome<SyncReply | undefined> {
  if (membership.type === 'consumer') return syncAsClassic(membership, request, context);
  if (membership.type !== 'classic') throw new KafkaError(ErrorCode.UNKNOWN_MEMBER_ID);
  return syncClassic(membership, request, context);
}

export function leave(
  { membership }: Group,
  leavers: readonly Leaver[],
  context: Context,
): Outcome<LeaveResult[]> {
  if (membership.type === 'consumer') return leaveAsClassic(membership, leavers, context);
  if (membership.type !== 'classic') {
    const response = leavers.map(({ memberId, groupInstanceId }) => ({
      memberId,
      groupInstanceId,
      errorCode: ErrorCode.UNKNOWN_MEMBER_ID,
    }));
    return { records: [], response };
  }
  return leaveClassic(membership, leavers, context);
}

/** A rebalance that nothing calls for but an operator. */
export function forceRebalance({ id, membership }: Group, context: Context): Outcome<undefined> {
  if (membership.members.size === 0)
    throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND, `Group ${id} has no members.`);
  const step = beginStep(context);
  const reason = 'a rebalance was asked for';
  if (membership.type === 'classic') prepareRebalance(membership, reason, step);
  else raiseEpoch(new Draft(membership, step), reason);
  return { ...step, response: undefined };
}

/** `passDeadlines` has nothing to do before then. */
export function nextDeadlineMs({ membership }: Group): number {
  return membership.type === 'classic' ? nextClassicDeadlineMs(membership) : membership.deadlines.earliestMs;
}

export function passDeadlines({ membership }: Group, context: Context): Outcome<undefined> {
  if (membership.type === 'classic') return passClassicDeadlines(membership, context);
  const overdue = overdueMembers(membership, context);
  if (membership.type === 'consumer') return removeConsumers(membership, overdue, context);
  return removeMembers(membership, overdue, context);
}

/** Follows a write or a load, and brings what is not stored into line with it. It writes nothing. */
export function settle(
  { membership }: Group,
  former: Group['membership'],
  storeError: number,
  context: Context,
): Outcome<undefined> {
  const step = beginStep(context);
  if (former !== membership && former.type === 'classic') {
    for (const member of former.members.values())
      refuseHeldRequests(member, ErrorCode.REBALANCE_IN_PROGRESS, step);
  }
  if (membership.type === 'classic') settleAssignment(membership, storeError, step);
  else startDeadlines(membership, context);
  if (membership.type === 'streams') membership.notes.keepOnly(membership.members);
  return { ...step, response: undefined };
}
