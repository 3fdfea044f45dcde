import { ErrorCode, type JoinGroupApi, type RequestOf } from '@odradek/protocol';
import type { Group } from '../group.ts';
import { admissionError } from './admission.ts';
import {
  answerJoin,
  type JoinReply,
  type Member,
  type MemberProfile,
  NO_BYTES,
  refuseHeldRequests,
} from './member.ts';
import { areSameProtocols, electProtocol } from './protocols.ts';
import { completeJoinIfAllJoined, generationReply, prepareRebalance } from './rebalance.ts';
import type { Step } from './step.ts';
import { snapshotOf } from './stored-group.ts';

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

type Reply = (reply: JoinReply) => void;

/** JoinGroup. `reply` is called at once, or by the transition that ends the join phase. */
export function join(group: Group, request: JoinRequest, reply: Reply, step: Step): void {
  const { memberId, groupInstanceId } = request;
  const errorCode = admissionError(group, request, step.settings);
  if (errorCode !== ErrorCode.NONE) {
    reply({ errorCode, memberId: errorCode === ErrorCode.GROUP_MAX_SIZE_REACHED ? '' : memberId });
    return;
  }
  if (memberId === '') joinWithoutId(group, request, reply, step);
  else if (groupInstanceId === null && group.pendingMemberDeadlinesMs.delete(memberId)) {
    addMember(group, memberId, request, reply, step);
  } else rejoin(group, request, reply, step);
  completeJoinIfAllJoined(group, step);
}

function joinWithoutId(group: Group, request: JoinRequest, reply: Reply, step: Step): void {
  const { groupInstanceId, clientId } = request;
  const memberId = `${(groupInstanceId ?? clientId).slice(0, MAX_MEMBER_ID_PREFIX_LENGTH)}-${step.newUuid()}`;
  const predecessor = groupInstanceId === null ? undefined : group.staticMember(groupInstanceId);
  if (predecessor) replaceStaticMember(group, predecessor, memberId, request, reply, step);
  else if (groupInstanceId === null && request.acceptsMemberIdRequired) {
    group.pendingMemberDeadlinesMs.set(memberId, step.nowMs + request.sessionTimeoutMs);
    reply({ errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId });
  } else addMember(group, memberId, request, reply, step);
}

function addMember(group: Group, memberId: string, request: JoinRequest, reply: Reply, step: Step): void {
  group.protocolType = request.protocolType;
  seat(group, memberId, profileOf(request), reply, step);
  if (group.gatherUntilMs !== undefined)
    group.gatherUntilMs = step.nowMs + step.settings.initialRebalanceDelayMs;
  prepareRebalance(group, `member ${memberId} joined`, step);
}

function rejoin(group: Group, request: JoinRequest, reply: Reply, step: Step): void {
  const member = group.identify(request);
  if (typeof member === 'number') {
    reply({ errorCode: member, memberId: request.memberId });
    return;
  }
  // A settled leader rejoins to ask for a rebalance, say because a topic has grown. Anybody else who
  // rejoins with nothing new has merely missed the reply.
  const isSettledLeader = group.state === 'Stable' && member.id === group.leaderId;
  const isUnchanged = areSameProtocols(member.protocols, request.protocols);
  if (group.state !== 'PreparingRebalance' && isUnchanged && !isSettledLeader) {
    reply(generationReply(group, member));
    return;
  }
  refuseHeldRequests(member, ErrorCode.REBALANCE_IN_PROGRESS, step.nowMs);
  const profile = { ...profileOf(request), instanceId: member.instanceId };
  seat(group, member.id, profile, reply, step).assignment = member.assignment;
  prepareRebalance(group, `member ${member.id} rejoined`, step);
}

/** A restarted static member takes over its predecessor's assignment, with no rebalance (KIP-345). */
function replaceStaticMember(
  group: Group,
  predecessor: Member,
  memberId: string,
  request: JoinRequest,
  reply: Reply,
  step: Step,
): void {
  refuseHeldRequests(predecessor, ErrorCode.FENCED_INSTANCE_ID, step.nowMs);
  group.members.delete(predecessor.id);
  const member = seat(group, memberId, profileOf(request), reply, step);
  member.assignment = predecessor.assignment;
  step.events.push(`Member ${memberId} replaces ${predecessor.id}`);
  const formerLeaderId = group.leaderId ?? '';
  if (group.leaderId === predecessor.id) group.leaderId = memberId;
  if (group.state !== 'Stable' || electProtocol(group) !== group.protocolName) {
    prepareRebalance(group, `static member ${memberId} restarted`, step);
    return;
  }
  step.toStore = snapshotOf(group, step.timestampMs);
  // A returning leader must know that it leads, as it is the one that notices when a topic grows. An older
  // client is not told, or it would compute an assignment that nobody would get.
  const leadership = request.acceptsSkipAssignment
    ? { skipAssignment: group.leaderId === memberId }
    : { leader: formerLeaderId, members: [] };
  answerJoin(member, { ...generationReply(group, member), ...leadership }, step.nowMs);
}

function seat(group: Group, id: string, profile: MemberProfile, replyToJoin: Reply, step: Step): Member {
  const sessionDeadlineMs = step.nowMs + profile.sessionTimeoutMs;
  const member = { ...profile, id, assignment: NO_BYTES, sessionDeadlineMs, replyToJoin, owesSync: false };
  group.members.set(id, member);
  return member;
}

function profileOf(request: JoinRequest): MemberProfile {
  const { clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs } = request;
  return {
    instanceId: request.groupInstanceId,
    clientId,
    clientHost,
    sessionTimeoutMs,
    // Version 0 has no rebalance timeout.
    rebalanceTimeoutMs: rebalanceTimeoutMs < 0 ? sessionTimeoutMs : rebalanceTimeoutMs,
    // Copied, since a view would keep the connection's whole read buffer alive.
    protocols: request.protocols.map(({ name, metadata }) => ({ name, metadata: Buffer.from(metadata) })),
  };
}
