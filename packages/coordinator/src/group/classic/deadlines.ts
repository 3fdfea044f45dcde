import { ErrorCode, type HeartbeatApi, type RequestOf } from '@odradek/protocol';
import type { ClassicGroup } from './classic-group.ts';
import { type Member, renewSession } from './member.ts';
import { completeJoin, completeJoinIfAllJoined, removeMember } from './rebalance.ts';
import { beginStep, type Context, type Outcome, type Step } from '../transition.ts';

export type HeartbeatRequest = RequestOf<typeof HeartbeatApi>;

/** Heartbeat. Its answer is also how a member learns that it must rejoin. */
export function heartbeat(group: ClassicGroup, request: HeartbeatRequest, nowMs: number): ErrorCode {
  const member = group.identifyInGeneration(request, request.generationId);
  if (typeof member === 'number') return member;
  renewSession(member, nowMs);
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE;
}

/** When `passClassicDeadlines` next has something to do; Infinity if never. */
export function nextClassicDeadlineMs(group: ClassicGroup): number {
  let earliestMs = Math.min(group.phaseDeadlineMs ?? Infinity, group.gatherUntilMs ?? Infinity);
  for (const deadlineMs of group.pendingMemberDeadlinesMs.values())
    earliestMs = Math.min(earliestMs, deadlineMs);
  for (const member of group.members.values()) earliestMs = Math.min(earliestMs, sessionEndMs(member));
  return earliestMs;
}

/** Everything that happens to a group merely because time passes. */
export function passClassicDeadlines(group: ClassicGroup, context: Context): Outcome<undefined> {
  const step = beginStep(context);
  for (const [memberId, deadlineMs] of group.pendingMemberDeadlinesMs) {
    if (deadlineMs <= step.nowMs) group.pendingMemberDeadlinesMs.delete(memberId);
  }
  for (const member of group.members.values()) {
    if (sessionEndMs(member) <= step.nowMs) removeMember(group, member, 'its session timed out', step);
  }
  if (group.phaseDeadlineMs !== undefined && group.phaseDeadlineMs <= step.nowMs) {
    if (group.state === 'PreparingRebalance') completeJoin(group, step);
    else removeUnsynced(group, step);
  }
  completeJoinIfAllJoined(group, step);
  return { ...step, response: undefined };
}

function removeUnsynced(group: ClassicGroup, step: Step): void {
  group.phaseDeadlineMs = undefined;
  for (const member of [...group.members.values()].filter(({ owesSync }) => owesSync)) {
    removeMember(group, member, 'it did not ask for its assignment within the rebalance timeout', step);
  }
}

/** A member whose request is held is waiting for the coordinator, not the other way round. */
function sessionEndMs(member: Member): number {
  return member.heldJoinId || member.heldSyncId ? Infinity : member.sessionDeadlineMs;
}
