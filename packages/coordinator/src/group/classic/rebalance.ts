import { ErrorCode } from '@odradek/protocol';
import type { MemberIdentity } from '../membership.ts';
import type { ClassicGroup } from './classic-group.ts';
import {
  answerJoin,
  answerSync,
  type JoinReply,
  type Member,
  metadataFor,
  NO_BYTES,
  refuseHeldRequests,
} from './member.ts';
import { electProtocol } from './admission.ts';
import { beginStep, type Context, type Outcome, type Step } from '../transition.ts';
import { generationRecord } from './stored-group.ts';

/** Keeps a rebalance timeout of zero from making a busy loop. */
const MIN_EXTENSION_MS = 1000;
/** Java cuts a reason for leaving short at the same length. */
const MAX_REASON_LENGTH = 255;

/**
 * Starts the join phase, unless it is under way. Eager and cooperative rebalances look the same from here:
 * a cooperative one is two in a row, through which members keep the partitions that do not move.
 */
export function prepareRebalance(group: ClassicGroup, reason: string, step: Step): void {
  if (group.state === 'PreparingRebalance') return;
  const isFirst = group.state === 'Empty';
  for (const member of group.members.values()) {
    member.owesSync = false;
    answerSync(member, { errorCode: ErrorCode.REBALANCE_IN_PROGRESS }, step);
  }
  group.enter('PreparingRebalance', step.timestampMs);
  group.phaseDeadlineMs = step.nowMs + group.rebalanceTimeoutMs;
  if (isFirst) group.gatherUntilMs = step.nowMs + step.settings.initialRebalanceDelayMs;
  step.events.push(`Preparing to rebalance after generation ${group.generation}: ${reason}`);
}

export function removeMember(group: ClassicGroup, member: Member, reason: string, step: Step): void {
  refuseHeldRequests(member, ErrorCode.UNKNOWN_MEMBER_ID, step);
  group.members.delete(member.id);
  step.events.push(`Removed member ${member.id}: ${reason}`);
  prepareRebalance(group, 'a member was removed', step);
}

export function completeJoinIfAllJoined(group: ClassicGroup, step: Step): void {
  if (group.state !== 'PreparingRebalance') return;
  if (group.gatherUntilMs !== undefined && step.nowMs < group.gatherUntilMs) return;
  group.gatherUntilMs = undefined;
  if (group.pendingMemberDeadlinesMs.size > 0) return;
  for (const member of group.members.values()) if (!member.heldJoinId) return;
  completeJoin(group, step);
}

/** Ends the join phase and begins a generation. Static members stay even if absent, until their sessions end. */
export function completeJoin(group: ClassicGroup, step: Step): void {
  for (const member of group.members.values()) {
    if (!member.heldJoinId && member.instanceId === null) {
      removeMember(group, member, 'it did not rejoin within the rebalance timeout', step);
    }
  }
  if (group.members.size === 0) {
    becomeEmpty(group, step);
    return;
  }
  const joined = [...group.members.values()].filter((member) => member.heldJoinId);
  const leader = joined.find(({ id }) => id === group.leaderId) ?? joined[0];
  if (!leader) {
    // Only absent static members are left: wait until one returns or their sessions end.
    group.phaseDeadlineMs = step.nowMs + Math.max(group.rebalanceTimeoutMs, MIN_EXTENSION_MS);
    return;
  }
  group.generation += 1;
  group.leaderId = leader.id;
  group.protocolName = electProtocol([...group.members.values()]);
  group.enter('CompletingRebalance', step.timestampMs);
  group.phaseDeadlineMs = step.nowMs + group.rebalanceTimeoutMs;
  for (const member of group.members.values()) {
    member.assignment = NO_BYTES;
    member.owesSync = true;
    answerJoin(member, generationReply(group, member), step);
  }
  step.events.push(`Generation ${group.generation} begins, with a member count of ${group.members.size}`);
}

/** Only the leader learns the members, since it is the leader that assigns. */
export function generationReply(group: ClassicGroup, member: Member): JoinReply {
  const members = member.id === group.leaderId ? [...group.members.values()] : [];
  return {
    generationId: group.generation,
    protocolType: group.protocolType,
    protocolName: group.protocolName,
    leader: group.leaderId ?? '',
    memberId: member.id,
    members: members.map((each) => ({
      memberId: each.id,
      groupInstanceId: each.instanceId,
      metadata: metadataFor(each, group.protocolName),
    })),
  };
}

function becomeEmpty(group: ClassicGroup, step: Step): void {
  group.generation += 1;
  group.leaderId = null;
  group.protocolName = null;
  group.enter('Empty', step.timestampMs);
  step.records.push(generationRecord(group, step.timestampMs));
  step.events.push(`Generation ${group.generation} is empty`);
}

export interface Leaver extends MemberIdentity {
  readonly reason?: string | null;
}

export interface LeaveResult extends MemberIdentity {
  readonly errorCode: number;
}

/** LeaveGroup, for members that leave and for those that an operator removes. */
export function leave(
  group: ClassicGroup,
  leavers: readonly Leaver[],
  context: Context,
): Outcome<LeaveResult[]> {
  const step = beginStep(context);
  const response = leavers.map((leaver) => ({ ...leaver, errorCode: removeLeaver(group, leaver, step) }));
  completeJoinIfAllJoined(group, step);
  return { ...step, response };
}

function removeLeaver(group: ClassicGroup, leaver: Leaver, step: Step): ErrorCode {
  if (group.pendingMemberDeadlinesMs.delete(leaver.memberId)) return ErrorCode.NONE;
  // An operator knows a static member only by its instance id.
  const member =
    leaver.memberId === '' && leaver.groupInstanceId !== null
      ? (group.staticMember(leaver.groupInstanceId) ?? ErrorCode.UNKNOWN_MEMBER_ID)
      : group.identify(leaver);
  if (typeof member === 'number') return member;
  removeMember(group, member, reasonOf(leaver), step);
  return ErrorCode.NONE;
}

export function reasonOf({ reason }: Leaver): string {
  return reason ? `it left, saying ${JSON.stringify(reason.slice(0, MAX_REASON_LENGTH))}` : 'it left';
}
