import { ErrorCode, type RequestOf, type SyncGroupApi } from '@odradek/protocol';
import type { ClassicGroup } from './classic-group.ts';
import { answerSync, type Member, NO_BYTES, refuseHeldRequests, type SyncReply } from './member.ts';
import { prepareRebalance } from './rebalance.ts';
import { beginStep, type Context, type Outcome, type Step } from '../transition.ts';
import { generationRecord } from './stored-group.ts';

export type SyncRequest = RequestOf<typeof SyncGroupApi>;

/** SyncGroup. With no response the request is held, until the leader's assignment has come back from the log. */
export function sync(
  group: ClassicGroup,
  request: SyncRequest,
  context: Context,
): Outcome<SyncReply | undefined> {
  const member = identifySender(group, request);
  if (typeof member === 'number') return { records: [], response: { errorCode: member } };
  const step = beginStep(context);
  // A client that gave up on an earlier SyncGroup must not leave its connection blocked.
  answerSync(member, { errorCode: ErrorCode.REBALANCE_IN_PROGRESS }, step);
  member.heldSyncId = step.requestId;
  member.owesSync = false;
  if (group.state === 'Stable') answerSync(member, assignmentReply(group, member), step);
  else if (member.id === group.leaderId) {
    const assignments = new Map(request.assignments.map((each) => [each.memberId, each.assignment]));
    step.records.push(generationRecord(group, step.timestampMs, ({ id }) => assignments.get(id) ?? NO_BYTES));
  }
  return { ...step, response: undefined };
}

/** Members get the assignment that the log took, or start over if it was refused. */
export function settleAssignment(group: ClassicGroup, storeError: number, step: Step): void {
  if (group.state === 'Stable' && group.leaderId === null) {
    prepareRebalance(group, 'it was a consumer group', step);
  } else if (group.state === 'Stable') {
    for (const member of group.members.values()) answerSync(member, assignmentReply(group, member), step);
  } else if (group.state === 'CompletingRebalance') {
    for (const member of group.members.values()) refuseHeldRequests(member, storeError, step);
    prepareRebalance(group, 'the assignment could not be stored', step);
  }
}

function assignmentReply(group: ClassicGroup, { assignment }: Member): SyncReply {
  return { protocolType: group.protocolType, protocolName: group.protocolName, assignment };
}

function identifySender(group: ClassicGroup, request: SyncRequest): Member | ErrorCode {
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
