import { ErrorCode, type RequestOf, type SyncGroupApi } from '@odradek/protocol';
import type { Group } from '../group.ts';
import { answerSync, type Member, NO_BYTES, refuseHeldRequests, type SyncReply } from './member.ts';
import { prepareRebalance } from './rebalance.ts';
import type { Step } from './step.ts';
import { assignmentReply, snapshotOf } from './stored-group.ts';

export type SyncRequest = RequestOf<typeof SyncGroupApi>;

/** SyncGroup. Replies are held until the leader's assignment has come back from the log. */
export function sync(
  group: Group,
  request: SyncRequest,
  reply: (reply: SyncReply) => void,
  step: Step,
): void {
  const member = identifySender(group, request);
  if (typeof member === 'number') {
    reply({ errorCode: member });
    return;
  }
  // A client that gave up on an earlier SyncGroup must not leave its connection blocked.
  answerSync(member, { errorCode: ErrorCode.REBALANCE_IN_PROGRESS }, step.nowMs);
  member.replyToSync = reply;
  member.owesSync = false;
  if (group.state === 'Stable') answerSync(member, assignmentReply(group, member), step.nowMs);
  else if (member.id === group.leaderId) {
    const assignments = new Map(
      request.assignments.map(({ memberId, assignment }) => [memberId, assignment]),
    );
    step.toStore = snapshotOf(group, step.timestampMs, ({ id }) => assignments.get(id) ?? NO_BYTES);
  }
}

/** The log refused the leader's assignment, so the members must start over. */
export function abandonAssignment(group: Group, errorCode: number, step: Step): void {
  if (group.state !== 'CompletingRebalance') return;
  for (const member of group.members.values()) refuseHeldRequests(member, errorCode, step.nowMs);
  prepareRebalance(group, 'the assignment could not be stored', step);
}

function identifySender(group: Group, request: SyncRequest): Member | ErrorCode {
  const member = group.identifyInGeneration(request, request.generationId);
  if (typeof member === 'number') return member;
  const { protocolType, protocolName } = request;
  if (
    (protocolType !== null && protocolType !== group.protocolType) ||
    (protocolName !== null && protocolName !== group.protocolName)
  ) {
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  }
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : member;
}
