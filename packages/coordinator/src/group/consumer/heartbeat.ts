// ConsumerGroupHeartbeat: the one request by which a member joins, learns and confirms its partitions, and leaves.
import {
  type ConsumerGroupHeartbeatApi,
  ErrorCode,
  KafkaError,
  type RequestOf,
  type ResponseInput,
} from '@odradek/protocol';
import {
  type Assignment,
  byTopic,
  haveSameKeys,
  heldSinceEver,
  inOrder,
  toAssignment,
} from '../epochs/assignment.ts';
import { Draft, HeartbeatEpoch, requireMemberEpoch } from '../epochs/epoch-group.ts';
import {
  renewSession,
  requireNames,
  requireReleased,
  requireRoom,
  requireValidEpoch,
} from '../epochs/steps.ts';
import { type Group, requireType } from '../group.ts';
import type { Client } from '../membership.ts';
import type { GroupSettings } from '../settings.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { isClassic, type Member, newMember, NOTHING, progressRecord } from './member.ts';
import { upgrade } from './migration.ts';
import { assign, type ConsumerDraft, reconcile, replaceMember, subscribe } from './rebalance.ts';
import type { Profile } from './records.ts';
import { removeConsumers } from './removal.ts';

type Request = RequestOf<typeof ConsumerGroupHeartbeatApi>;
export type ConsumerHeartbeatReply = ResponseInput<typeof ConsumerGroupHeartbeatApi>;

export type ConsumerHeartbeatRequest = Request & Client;

/** Throws for a request that no group could accept. A member of version 0 may join without an id. */
export function checkHeartbeat(request: Request, needsMemberId: boolean, { consumer }: GroupSettings): void {
  const problem = requestProblem(request, needsMemberId);
  if (problem) throw new KafkaError(ErrorCode.INVALID_REQUEST, problem);
  const { serverAssignor } = request;
  if (serverAssignor === null || consumer.assignors.some((name) => name === serverAssignor)) return;
  throw new KafkaError(
    ErrorCode.UNSUPPORTED_ASSIGNOR,
    `The assignor must be one of ${consumer.assignors.join(', ')}.`,
  );
}

function requestProblem(request: Request, needsMemberId: boolean): string | undefined {
  const { memberEpoch: epoch, instanceId } = request;
  const isKnown = epoch > 0 || epoch === HeartbeatEpoch.LEAVE;
  requireNames({
    MemberId: needsMemberId || isKnown ? request.memberId : null,
    GroupId: request.groupId,
    InstanceId: instanceId,
    RackId: request.rackId,
  });
  requireValidEpoch(request);
  if (epoch !== HeartbeatEpoch.JOIN) return undefined;
  if (request.topicPartitions?.length !== 0) return 'A join must give an empty list of TopicPartitions.';
  return hasSubscription(request)
    ? undefined
    : 'A join must give SubscribedTopicNames or SubscribedTopicRegex.';
}

/** Throws the KafkaError that refuses the request. */
export function consumerHeartbeat(
  group: Group,
  request: ConsumerHeartbeatRequest,
  context: Context,
): Outcome<ConsumerHeartbeatReply> {
  if (request.memberEpoch < 0) return leave(requireType(group, 'consumer'), request, context);
  const step = beginStep(context);
  const isJoin = request.memberEpoch === HeartbeatEpoch.JOIN;
  const { membership } = group;
  const draft =
    isJoin && membership.type === 'classic'
      ? upgrade(membership, step)
      : new Draft(requireType(group, 'consumer'), step);
  const owned = request.topicPartitions ? toAssignment(request.topicPartitions) : undefined;

  requireRoom(draft, request.memberId, request.instanceId);
  const before = isJoin ? seat(draft, request) : identify(draft.group, request, owned);
  const hasResubscribed = subscribe(draft, before, updatedProfile(before.profile, request));
  assign(draft);
  const { id, epoch, assigned } = reconcile(draft, before.id, { owned, hasResubscribed });

  const heartbeatIntervalMs = renewSession(draft, id);
  const { deadlines } = draft.group;
  deadlines.clear(id, 'rejoin');
  deadlines.clear(id, 'sync');
  // A client says everything again after a failure, in which it may have missed its assignment.
  const isFull = request.rebalanceTimeoutMs !== -1 && hasSubscription(request) && owned !== undefined;
  const assignment =
    isFull || !haveSameKeys(before.assigned, assigned) ? { topicPartitions: byTopic(assigned.keys()) } : null;
  return { ...step, response: { memberId: id, memberEpoch: epoch, heartbeatIntervalMs, assignment } };
}

function seat(draft: ConsumerDraft, { memberId, instanceId }: Request): Member {
  const { group, step } = draft;
  const id = memberId || step.newUuid();
  const predecessor = instanceId === null ? undefined : group.staticMember(instanceId);
  if (!predecessor) return group.members.get(id) ?? newMember(id);
  if (!isClassic(predecessor)) requireReleased(predecessor);
  return replaceMember(draft, predecessor, id);
}

function identify(group: ConsumerGroup, request: Request, owned: Assignment | undefined): Member {
  const member = group.identify({ memberId: request.memberId, groupInstanceId: request.instanceId });
  requireMemberEpoch(
    member,
    request.memberEpoch,
    () => !!owned && [...owned].every((key) => member.assigned.has(key)),
  );
  return member;
}

/** What a request leaves out has not changed. */
function updatedProfile(known: Profile, request: ConsumerHeartbeatRequest): Profile {
  const { subscribedTopicNames: names, rebalanceTimeoutMs } = request;
  return {
    instanceId: request.instanceId ?? known.instanceId,
    rackId: request.rackId ?? known.rackId,
    clientId: request.clientId,
    clientHost: request.clientHost,
    subscribedTopicNames: names ? inOrder(names) : known.subscribedTopicNames,
    subscribedTopicRegex: request.subscribedTopicRegex ?? known.subscribedTopicRegex,
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? known.rebalanceTimeoutMs : rebalanceTimeoutMs,
    serverAssignor: request.serverAssignor ?? known.serverAssignor,
    classicMemberMetadata: null,
  };
}

function leave(
  group: ConsumerGroup,
  { memberId, memberEpoch, instanceId }: Request,
  context: Context,
): Outcome<ConsumerHeartbeatReply> {
  const member = group.identify({ memberId, groupInstanceId: instanceId });
  const response = { memberId, memberEpoch };
  if (memberEpoch === HeartbeatEpoch.LEAVE) {
    return { ...removeConsumers(group, new Map([[memberId, 'it left']]), context), response };
  }
  // Its partitions wait for a successor until its session ends.
  const assigned = heldSinceEver(member.assigned);
  const record = progressRecord(memberId, { ...member, epoch: memberEpoch, assigned, revoking: NOTHING });
  return { records: [record], response, events: [`Static member ${memberId} leaves, and is to return`] };
}

function hasSubscription({ subscribedTopicNames, subscribedTopicRegex }: Request): boolean {
  return subscribedTopicNames !== null || subscribedTopicRegex !== null;
}
