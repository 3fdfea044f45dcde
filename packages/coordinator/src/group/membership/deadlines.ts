import type { Group } from '../group.ts';
import type { Member } from './member.ts';
import { completeJoin, completeJoinIfAllJoined, removeMember } from './rebalance.ts';
import type { Step } from './step.ts';

/** When `passDeadlines` next has something to do; Infinity if never. */
export function nextDeadlineMs(group: Group): number {
  let earliestMs = Math.min(group.phaseDeadlineMs ?? Infinity, group.gatherUntilMs ?? Infinity);
  for (const deadlineMs of group.pendingMemberDeadlinesMs.values())
    earliestMs = Math.min(earliestMs, deadlineMs);
  for (const member of group.members.values()) earliestMs = Math.min(earliestMs, sessionEndMs(member));
  return earliestMs;
}

/** Everything that happens to a group merely because time passes. */
export function passDeadlines(group: Group, step: Step): void {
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
}

function removeUnsynced(group: Group, step: Step): void {
  group.phaseDeadlineMs = undefined;
  for (const member of [...group.members.values()].filter(({ owesSync }) => owesSync)) {
    removeMember(group, member, 'it did not ask for its assignment within the rebalance timeout', step);
  }
}

/** A member whose request is held is waiting for the coordinator, not the other way round. */
function sessionEndMs(member: Member): number {
  return member.replyToJoin || member.replyToSync ? Infinity : member.sessionDeadlineMs;
}
