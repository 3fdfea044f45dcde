import { ErrorCode, type JoinGroupApi, type RequestOf } from '@odradek/protocol';
import type { ClassicGroup } from './classic-group.ts';
import { admissionError, areSameProtocols, electProtocol } from './admission.ts';
import {
  answerJoin,
  copyProtocols,
  type JoinReply,
  type Member,
  type MemberProfile,
  NO_BYTES,
  refuseHeldRequests,
} from './member.ts';
import { completeJoinIfAllJoined, generationReply, prepareRebalance } from './rebalance.ts';
import { beginStep, type Context, type Outcome, type Step } from '../transition.ts';
import { generationRecord } from './stored-group.ts';

/** A client id can fill a string by itself, and would leave no room for the UUID. */
const MAX_MEMBER_ID_PREFIX_LENGTH = 255;

export interface JoinRequest extends RequestOf<typeof JoinGroupApi> {
  readonly clientId: string;
  readonly clientHost: string;
  /**
   * The client can take MEMBER_ID_REQUIRED and join again with the id given (KIP-394). A first JoinGroup
   * that is retried then leaves no ghost member behind.
   */
  readonly acceptsMemberIdRequired: boolean;
  /** The client can be told that it leads, but must not assign (KIP-814). */
  readonly acceptsSkipAssignment: boolean;
}

/** JoinGroup. With no response the request is held, for the transition that ends the join phase to answer. */
export function join(
  group: ClassicGroup,
  request: JoinRequest & { isGroupKnown: boolean },
  context: Context,
): Outcome<JoinReply | undefined> {
  const { memberId, groupInstanceId } = request;
  const errorCode = admissionError(group, request, context.settings);
  if (errorCode !== ErrorCode.NONE) {
    const isFull = errorCode === ErrorCode.GROUP_MAX_SIZE_REACHED;
    return { records: [], response: { errorCode, memberId: isFull ? '' : memberId } };
  }
  const step = beginStep(context);
  let response: JoinReply | undefined;
  if (memberId === '') response = joinWithoutId(group, request, step);
  else if (groupInstanceId === null && group.pendingMemberDeadlinesMs.delete(memberId)) {
    addMember(group, memberId, request, step);
  } else response = rejoin(group, request, step);
  completeJoinIfAllJoined(group, step);
  return { ...step, response };
}

function joinWithoutId(group: ClassicGroup, request: JoinRequest, step: Step): JoinReply | undefined {
  const { groupInstanceId, clientId } = request;
  const memberId = `${(groupInstanceId ?? clientId).slice(0, MAX_MEMBER_ID_PREFIX_LENGTH)}-${step.newUuid()}`;
  if (groupInstanceId === null && request.acceptsMemberIdRequired) {
    group.pendingMemberDeadlinesMs.set(memberId, step.nowMs + request.sessionTimeoutMs);
    return { errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId };
  }
  const predecessor = groupInstanceId === null ? undefined : group.staticMember(groupInstanceId);
  if (predecessor) replaceStaticMember(group, predecessor, memberId, request, step);
  else addMember(group, memberId, request, step);
  return undefined;
}

function addMember(group: ClassicGroup, memberId: string, request: JoinRequest, step: Step): void {
  group.protocolType = request.protocolType;
  seat(group, memberId, profileOf(request), step);
  if (group.gatherUntilMs !== undefined)
    group.gatherUntilMs = step.nowMs + step.settings.initialRebalanceDelayMs;
  prepareRebalance(group, `member ${memberId} joined`, step);
}

function rejoin(group: ClassicGroup, request: JoinRequest, step: Step): JoinReply | undefined {
  const member = group.identify(request);
  if (typeof member === 'number') return { errorCode: member, memberId: request.memberId };
  // A settled leader rejoins to ask for a rebalance, say because a topic has grown. Anybody else who
  // rejoins with nothing new has merely missed the reply.
  const isSettledLeader = group.state === 'Stable' && member.id === group.leaderId;
  const isUnchanged = areSameProtocols(member.protocols, request.protocols);
  if (group.state !== 'PreparingRebalance' && isUnchanged && !isSettledLeader)
    return generationReply(group, member);
  refuseHeldRequests(member, ErrorCode.REBALANCE_IN_PROGRESS, step);
  const profile = { ...profileOf(request), instanceId: member.instanceId };
  seat(group, member.id, profile, step).assignment = member.assignment;
  prepareRebalance(group, `member ${member.id} rejoined`, step);
  return undefined;
}

/** A restarted static member takes over its predecessor's assignment, with no rebalance (KIP-345). */
function replaceStaticMember(
  group: ClassicGroup,
  predecessor: Member,
  memberId: string,
  request: JoinRequest,

  step: Step,
): void {
  refuseHeldRequests(predecessor, ErrorCode.FENCED_INSTANCE_ID, step);
  group.members.delete(predecessor.id);
  const member = seat(group, memberId, profileOf(request), step);
  member.assignment = predecessor.assignment;
  step.events.push(`Member ${memberId} replaces ${predecessor.id}`);
  const formerLeaderId = group.leaderId ?? '';
  if (group.leaderId === predecessor.id) group.leaderId = memberId;
  if (group.state !== 'Stable' || electProtocol([...group.members.values()]) !== group.protocolName) {
    prepareRebalance(group, `static member ${memberId} restarted`, step);
    return;
  }
  step.records.push(generationRecord(group, step.timestampMs));
  // A returning leader must know that it leads, as it is the one that notices when a topic grows. An older
  // client is not told, or it would compute an assignment that nobody would get.
  const leadership = request.acceptsSkipAssignment
    ? { skipAssignment: group.leaderId === memberId }
    : { leader: formerLeaderId, members: [] };
  answerJoin(member, { ...generationReply(group, member), ...leadership }, step);
}

function seat(group: ClassicGroup, id: string, profile: MemberProfile, step: Step): Member {
  const sessionDeadlineMs = step.nowMs + profile.sessionTimeoutMs;
  const heldJoinId = step.requestId;
  const member = { ...profile, id, assignment: NO_BYTES, sessionDeadlineMs, heldJoinId, owesSync: false };
  group.members.set(id, member);
  return member;
}

export function profileOf(request: JoinRequest): MemberProfile {
  const { clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs } = request;
  return {
    instanceId: request.groupInstanceId,
    clientId,
    clientHost,
    sessionTimeoutMs,
    // Version 0 has no rebalance timeout.
    rebalanceTimeoutMs: rebalanceTimeoutMs < 0 ? sessionTimeoutMs : rebalanceTimeoutMs,
    protocols: copyProtocols(request.protocols),
  };
}
