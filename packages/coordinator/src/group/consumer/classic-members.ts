// The classic protocol, as a consumer group speaks it. No request is held: each member has a rebalance of its own,
// whose generation is its epoch, and nobody is told that it leads.
import { CONSUMER_PROTOCOL_TYPE, ErrorCode, KafkaError, MalformedMessageError } from '@odradek/protocol';
import { isSessionTimeoutValid, sharedNames } from '../classic/admission.ts';
import type { HeartbeatRequest } from '../classic/deadlines.ts';
import { type JoinRequest, profileOf } from '../classic/join.ts';
import { type JoinReply, NO_BYTES, type SyncReply } from '../classic/member.ts';
import { type Leaver, type LeaveResult, reasonOf } from '../classic/rebalance.ts';
import type { SyncRequest } from '../classic/sync.ts';
import { Draft } from '../epochs/epoch-group.ts';
import { followMetadata, requireRoom } from '../epochs/steps.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { isClassic, type Member, newMember } from './member.ts';
import {
  canDowngrade,
  classicAssignment,
  classicProfile,
  downgrade,
  hasKnownIds,
  protocolsOf,
  readSubscription,
  toKeys,
} from './migration.ts';
import { assign, type ConsumerDraft, reconcile, replaceMember, subscribe } from './rebalance.ts';
import { heldByOthers } from './reconcile.ts';
import { removeConsumers } from './removal.ts';

export function joinAsClassic(
  group: ConsumerGroup,
  request: JoinRequest,
  context: Context,
): Outcome<JoinReply> {
  const step = beginStep(context);
  const draft = new Draft(group, step);
  const memberId = request.memberId || step.newUuid();
  const subscription = admit(draft, request, memberId);
  if (request.memberId === '' && request.groupInstanceId === null && request.acceptsMemberIdRequired) {
    return { records: [], response: { errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId } };
  }
  const before = seat(draft, request, memberId);
  const asked = profileOf(request);
  const profile = classicProfile(
    { ...asked, instanceId: asked.instanceId ?? before.profile.instanceId },
    subscription,
  );
  const hasResubscribed = subscribe(draft, before, profile);
  // A static member that returns with the classic protocol may have been the last with the new one.
  const isDowngrade =
    group.members.size === draft.group.members.size &&
    !isClassic(before) &&
    canDowngrade(draft, [...draft.group.members.values()]);
  if (!isDowngrade) assign(draft);
  const claimed = subscription.ownedPartitions;
  const owned = hasKnownIds(claimed, step.image) ? new Set(toKeys(claimed, step.image)) : undefined;
  const { epoch } = reconcile(draft, memberId, { owned, hasResubscribed });
  if (isDowngrade) downgrade(draft, [...draft.group.members.values()], draft.group.state !== 'Stable');

  group.deadlines.clear(memberId, 'rejoin');
  group.deadlines.set(memberId, 'session', step.nowMs + asked.sessionTimeoutMs);
  group.deadlines.set(memberId, 'sync', step.nowMs + asked.rebalanceTimeoutMs);
  const protocolName = asked.protocols[0]?.name;
  return {
    ...step,
    response: { memberId, generationId: epoch, protocolType: CONSUMER_PROTOCOL_TYPE, protocolName },
  };
}

/** Returns the member's subscription, or throws what refuses it. */
function admit(
  draft: ConsumerDraft,
  request: JoinRequest,
  memberId: string,
): ReturnType<typeof readSubscription> {
  const { group, step } = draft;
  if (!isSessionTimeoutValid(request, step.settings)) throw new KafkaError(ErrorCode.INVALID_SESSION_TIMEOUT);
  if (step.settings.consumer.migrationPolicy === 'disabled')
    throw new KafkaError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  requireRoom(draft, memberId, request.groupInstanceId);
  // They need an assignor in common for the day that the group is classic again.
  const others = [...group.members.values()]
    .filter(isClassic)
    .map((member) => ({ protocols: protocolsOf(member) }));
  if (request.protocolType !== CONSUMER_PROTOCOL_TYPE || sharedNames(others, request.protocols).size === 0) {
    throw new KafkaError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  }
  try {
    return readSubscription(request.protocols[0]?.metadata ?? NO_BYTES);
  } catch (error) {
    throw error instanceof MalformedMessageError
      ? new KafkaError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL)
      : error;
  }
}

function seat(draft: ConsumerDraft, request: JoinRequest, memberId: string): Member {
  const { group } = draft;
  if (request.groupInstanceId === null) return group.members.get(memberId) ?? newMember(memberId);
  if (request.memberId !== '') return group.identify(request);
  const predecessor = group.staticMember(request.groupInstanceId);
  return predecessor ? replaceMember(draft, predecessor, memberId) : newMember(memberId);
}

export function syncAsClassic(
  group: ConsumerGroup,
  request: SyncRequest,
  { nowMs, image }: Context,
): Outcome<SyncReply> {
  const member = identify(group, request);
  const { protocolType, protocolName } = request;
  if (
    (protocolType ?? CONSUMER_PROTOCOL_TYPE) !== CONSUMER_PROTOCOL_TYPE ||
    (protocolName !== null && protocolName !== protocolsOf(member)[0]?.name)
  ) {
    throw new KafkaError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
  }
  // One that must give up partitions learns which from this answer, so it gets it though its epoch is behind.
  if (member.epoch < group.targetEpoch && member.state !== 'Unrevoked') {
    return { records: [], response: { errorCode: askToRejoin(group, member, nowMs) } };
  }
  group.deadlines.clear(member.id, 'sync');
  renewSession(group, member, nowMs);
  return {
    records: [],
    response: { protocolType, protocolName, assignment: classicAssignment(member, image) },
  };
}

export function heartbeatAsClassic(
  live: ConsumerGroup,
  request: HeartbeatRequest,
  context: Context,
): Outcome<ErrorCode> {
  const member = identify(live, request);
  const step = beginStep(context);
  const draft = new Draft(live, step);
  // Where the policy keeps it from becoming classic again, no other request would renew the target.
  if ([...live.members.values()].every(isClassic)) {
    followMetadata(draft);
    assign(draft);
  }
  const { group } = draft;
  const { nowMs } = step;
  renewSession(group, member, nowMs);
  const canGetTheRest = (): boolean => {
    const missing = [...(group.targets.get(member.id) ?? [])].filter((key) => !member.assigned.has(key));
    return heldByOthers(group, member, missing).size === 0;
  };
  const mustRejoin =
    member.epoch < group.targetEpoch ||
    member.state === 'Unrevoked' ||
    (member.state === 'Unreleased' && canGetTheRest());
  return { ...step, response: mustRejoin ? askToRejoin(group, member, nowMs) : ErrorCode.NONE };
}

/** LeaveGroup, by which an operator can remove a member of either protocol. */
export function leaveAsClassic(
  group: ConsumerGroup,
  leavers: readonly Leaver[],
  context: Context,
): Outcome<LeaveResult[]> {
  const reasons = new Map<string, string>();
  const response = leavers.map((leaver) => {
    const { memberId, groupInstanceId } = leaver;
    try {
      const named =
        memberId === '' && groupInstanceId !== null ? group.staticMember(groupInstanceId) : undefined;
      reasons.set((named ?? group.identify(leaver)).id, reasonOf(leaver));
      return { memberId, groupInstanceId, errorCode: ErrorCode.NONE };
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      return { memberId, groupInstanceId, errorCode: error.code };
    }
  });
  return { ...removeConsumers(group, reasons, context), response };
}

function identify(group: ConsumerGroup, request: HeartbeatRequest): Member {
  const member = group.identify(request);
  if (!isClassic(member)) throw new KafkaError(ErrorCode.UNKNOWN_MEMBER_ID);
  if (member.epoch !== request.generationId) throw new KafkaError(ErrorCode.ILLEGAL_GENERATION);
  return member;
}

function renewSession({ deadlines }: ConsumerGroup, { id, profile }: Member, nowMs: number): void {
  deadlines.set(id, 'session', nowMs + (profile.classicMemberMetadata?.sessionTimeoutMs ?? 0));
}

function askToRejoin({ deadlines }: ConsumerGroup, { id, profile }: Member, nowMs: number): ErrorCode {
  deadlines.setIfAbsent(id, 'rejoin', nowMs + profile.rebalanceTimeoutMs);
  return ErrorCode.REBALANCE_IN_PROGRESS;
}
