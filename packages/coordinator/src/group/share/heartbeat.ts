// ShareGroupHeartbeat. It is a consumer's heartbeat without the handover: a member gets its target at once.
import assert from 'node:assert/strict';
import {
  ErrorCode,
  KafkaError,
  type RequestOf,
  type ResponseInput,
  type ShareGroupHeartbeatApi,
} from '@odradek/protocol';
import {
  assignableTopics,
  areSameNames,
  byTopic,
  haveSameKeys,
  inOrder,
  partitionOfKey,
} from '../epochs/assignment.ts';
import { Draft, HeartbeatEpoch, requireMemberEpoch } from '../epochs/epoch-group.ts';
import { removeMembers } from '../epochs/removal.ts';
import {
  completeTarget,
  followMetadata,
  isTargetDue,
  raiseEpoch,
  renewSession,
  requireNames,
  requireRoom,
  requireWithinMemory,
} from '../epochs/steps.ts';
import { type Group, requireType } from '../group.ts';
import type { Client } from '../membership.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import { newShareMember, ShareGroup, type ShareMember } from './share-group.ts';
import { assignShares } from './simple-assignor.ts';

type Request = RequestOf<typeof ShareGroupHeartbeatApi>;
type ShareDraft = Draft<ShareGroup>;
export type ShareHeartbeatRequest = Request & Client;
export type ShareHeartbeatReply = ResponseInput<typeof ShareGroupHeartbeatApi>;

/** Throws for a request that no group could accept. */
export function checkShareHeartbeat({
  groupId,
  memberId,
  memberEpoch,
  rackId,
  subscribedTopicNames,
}: Request): void {
  requireNames({ MemberId: memberId, GroupId: groupId, RackId: rackId });
  if (memberEpoch < HeartbeatEpoch.LEAVE)
    throw new KafkaError(ErrorCode.INVALID_REQUEST, 'MemberEpoch is invalid.');
  if (memberEpoch === HeartbeatEpoch.JOIN && !subscribedTopicNames?.length)
    throw new KafkaError(ErrorCode.INVALID_REQUEST, 'A join must give SubscribedTopicNames.');
}

/** Throws the KafkaError that refuses the request. */
export function shareHeartbeat(
  group: Group,
  request: ShareHeartbeatRequest,
  context: Context,
): Outcome<ShareHeartbeatReply> {
  const { memberId, memberEpoch } = request;
  const isJoin = memberEpoch === HeartbeatEpoch.JOIN;
  const shareGroup = isJoin && group.isVacant ? new ShareGroup() : requireType(group, 'share');
  const identity = { memberId, groupInstanceId: null };
  if (memberEpoch === HeartbeatEpoch.LEAVE) {
    const leavers = new Map([[shareGroup.identify(identity).id, 'it left']]);
    return { ...removeMembers(shareGroup, leavers, context), response: { memberId, memberEpoch } };
  }
  const draft = new Draft(shareGroup, beginStep(context));
  requireRoom(draft, memberId, null);
  const before = isJoin
    ? (shareGroup.members.get(memberId) ?? newShareMember(memberId))
    : shareGroup.identify(identity);
  requireMemberEpoch(before, memberEpoch, () => true);
  const hasResubscribed = subscribe(draft, before, request);
  if (isTargetDue(draft)) assign(draft);
  const { epoch, assigned } = reconcile(draft, memberId, hasResubscribed);

  // A client names its topics again after a failure, in which it may have missed its assignment.
  const isNews = request.subscribedTopicNames !== null || !haveSameKeys(before.assigned, assigned);
  const assignment = isNews ? { topicPartitions: byTopic(assigned) } : null;
  const heartbeatIntervalMs = renewSession(draft, memberId);
  return { ...draft.step, response: { memberId, memberEpoch: epoch, heartbeatIntervalMs, assignment } };
}

/** Stores what the member says of itself, and raises the group's epoch if need be. Returns whether it has resubscribed. */
function subscribe(
  draft: ShareDraft,
  { id, profile: known }: ShareMember,
  request: ShareHeartbeatRequest,
): boolean {
  const { clientId, clientHost, subscribedTopicNames: names } = request;
  const rackId = request.rackId ?? known.rackId;
  const subscribedTopicNames = names ? inOrder(names) : known.subscribedTopicNames;
  const hasResubscribed = !areSameNames(known.subscribedTopicNames, subscribedTopicNames);
  if (!draft.group.members.has(id)) draft.step.events.push(`Member ${id} joins`);
  if (
    hasResubscribed ||
    rackId !== known.rackId ||
    clientId !== known.clientId ||
    clientHost !== known.clientHost
  ) {
    draft.write({
      kind: 'shareMember',
      memberId: id,
      value: { rackId, clientId, clientHost, subscribedTopicNames },
    });
    requireWithinMemory(
      [...draft.group.members.values()].flatMap((member) => [
        member.id,
        ...Object.values(member.profile).flat(),
      ]),
    );
  }
  if (hasResubscribed) raiseEpoch(draft, `member ${id} subscribed`);
  else followMetadata(draft);
  return hasResubscribed;
}

function assign(draft: ShareDraft): void {
  const { group, step } = draft;
  const sharers = Array.from(group.members.values(), (member) => ({
    id: member.id,
    topicIds: topicIdsOf(member, step),
    previous: group.targets.get(member.id) ?? new Set([]),
  }));
  for (const [memberId, target] of assignShares(sharers, group.assignablePartitions(step.image))) {
    const previous = group.targets.get(memberId);
    if (!previous || !haveSameKeys(previous, target))
      draft.write({ kind: 'shareTarget', memberId, value: { topicPartitions: byTopic(target) } });
  }
  completeTarget(draft);
}

/** A topic that the member has dropped is taken from it at once, even if the target is not yet renewed. */
function reconcile(draft: ShareDraft, memberId: string, hasResubscribed: boolean): ShareMember {
  const { group, step } = draft;
  const member = group.members.get(memberId);
  assert(member, 'a member subscribes before it is reconciled');
  const isBehind = member.epoch !== group.targetEpoch;
  if (!isBehind && !hasResubscribed) return member;
  const topicIds = new Set(topicIdsOf(member, step));
  const wanted = isBehind ? (group.targets.get(memberId) ?? []) : member.assigned;
  const assigned = new Set([...wanted].filter((key) => topicIds.has(partitionOfKey(key).topicId)));
  const [epoch, previousMemberEpoch] = [group.targetEpoch, isBehind ? member.epoch : member.previousEpoch];
  const value = { memberEpoch: epoch, previousMemberEpoch, state: 0, assignedPartitions: byTopic(assigned) };
  draft.write({ kind: 'shareProgress', memberId, value });
  return { ...member, epoch, assigned };
}

function topicIdsOf({ profile }: ShareMember, { image }: Context): string[] {
  return assignableTopics(profile.subscribedTopicNames, image).map(({ id }) => id);
}
