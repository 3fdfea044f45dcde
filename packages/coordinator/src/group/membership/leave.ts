import { ErrorCode } from '@odradek/protocol';
import type { Group, MemberIdentity } from '../group.ts';
import { completeJoinIfAllJoined, removeMember } from './rebalance.ts';
import type { Step } from './step.ts';

export interface LeaveResult extends MemberIdentity {
  readonly errorCode: ErrorCode;
}

/** LeaveGroup, for members that leave and for those that an operator removes. */
export function leave(group: Group, leavers: readonly MemberIdentity[], step: Step): LeaveResult[] {
  const results = leavers.map((leaver) => ({ ...leaver, errorCode: removeLeaver(group, leaver, step) }));
  completeJoinIfAllJoined(group, step);
  return results;
}

function removeLeaver(group: Group, leaver: MemberIdentity, step: Step): ErrorCode {
  if (group.pendingMemberDeadlinesMs.delete(leaver.memberId)) return ErrorCode.NONE;
  // An operator knows a static member only by its instance id.
  const member =
    leaver.memberId === '' && leaver.groupInstanceId !== null
      ? (group.staticMember(leaver.groupInstanceId) ?? ErrorCode.UNKNOWN_MEMBER_ID)
      : group.identify(leaver);
  if (typeof member === 'number') return member;
  removeMember(group, member, 'it left', step);
  return ErrorCode.NONE;
}
