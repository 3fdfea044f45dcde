// A group changes its type while its members go on consuming, so that they can be upgraded, or rolled back, one by one.
import { type ClusterImage, isAssignmentUnreadable } from '@odradek/metadata';
import {
  CONSUMER_PROTOCOL_TYPE,
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  decodeConsumerProtocol,
  decodeSubscribedTopics,
  encodeConsumerProtocol,
  ErrorCode,
  KafkaError,
  MalformedMessageError,
  type ValueOf,
} from '@odradek/protocol';
import { electProtocol, sizeOfProtocols } from '../classic/admission.ts';
import type { ClassicGroup } from '../classic/classic-group.ts';
import {
  type Member as ClassicMember,
  type MemberProtocol,
  metadataFor,
  NO_BYTES,
} from '../classic/member.ts';
import { byNamedTopic, inOrder, type PartitionKey, partitionKey } from '../epochs/assignment.ts';
import { Draft } from '../epochs/epoch-group.ts';
import { tombstoneBytes } from '../epochs/removal.ts';
import type { Step } from '../transition.ts';
import { ConsumerGroup } from './consumer-group.ts';
import { isClassic, type Member, progressRecord, targetRecord } from './member.ts';
import type { ConsumerDraft } from './rebalance.ts';
import type { Profile } from './records.ts';

/** Just within the default limit on a batch. */
const MAX_DOWNGRADE_BYTES = 1_000_000;

type Subscription = ValueOf<typeof ConsumerProtocolSubscription>;

/** A consumer group in place of a classic one, whose members keep their partitions. Throws GROUP_ID_NOT_FOUND if they cannot. */
export function upgrade(classic: ClassicGroup, step: Step): ConsumerDraft {
  const draft = new Draft(new ConsumerGroup(), step);
  if (classic.isStored) step.records.push(...classic.tombstones());
  if (classic.members.size === 0) return draft;
  const { migrationPolicy, maxSize } = step.settings.consumer;
  if (migrationPolicy !== 'bidirectional' && migrationPolicy !== 'upgrade') {
    throw cannotUpgrade(`group.consumer.migration.policy is ${migrationPolicy}`);
  }
  if (classic.protocolType !== CONSUMER_PROTOCOL_TYPE) throw cannotUpgrade('its members are not consumers');
  if (classic.members.size > maxSize) throw cannotUpgrade('it is larger than group.consumer.max.size');
  try {
    for (const member of classic.members.values()) carryOver(draft, classic, member);
  } catch (error) {
    throw error instanceof MalformedMessageError
      ? cannotUpgrade('a subscription or an assignment is malformed')
      : error;
  }
  // Zero is the epoch of a member that joins.
  const epoch = Math.max(classic.generation, 1);
  // A static member's return raises no epoch. A hash of no topics makes it, if the classic group left work undone.
  const isSettled = classic.state === 'Stable' && targetsEveryPartition(draft.group, step.image);
  const metadataHash = isSettled ? draft.group.currentMetadataHash(step.image) : 0;
  draft.write(
    { kind: 'groupEpoch', value: { epoch, metadataHash } },
    { kind: 'targetEpoch', value: { assignmentEpoch: epoch, assignmentTimestamp: 0 } },
  );
  step.events.push('The classic group becomes a consumer group');
  return draft;
}

function carryOver(
  draft: ConsumerDraft,
  { generation: epoch, protocolName }: ClassicGroup,
  member: ClassicMember,
): void {
  const { id: memberId, protocols, assignment } = member;
  const subscription = readSubscription(
    (protocols.find(({ name }) => name === protocolName) ?? protocols[0])?.metadata ?? NO_BYTES,
  );
  const given =
    assignment.length > 0 ? decodeConsumerProtocol(ConsumerProtocolAssignment, assignment) : undefined;
  if (given?.userData?.length) throw cannotUpgrade('its assignor passes data that would be lost');
  const held = [...subscription.ownedPartitions, ...(given?.assignedPartitions ?? [])];
  if (!hasKnownIds(held, draft.step.image)) throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  // Between a generation and its assignment, a cooperative member still holds what it said that it did.
  const claimed = toKeys(subscription.ownedPartitions, draft.step.image);
  const keys = given ? toKeys(given.assignedPartitions, draft.step.image) : claimed;
  const assigned = new Map(keys.map((key) => [key, epoch]));
  // And what it was then not given, it has let go of only once it joins again.
  const revoking = new Map(claimed.filter((key) => !assigned.has(key)).map((key) => [key, epoch]));
  const state = revoking.size > 0 ? 'Unrevoked' : 'Stable';
  draft.write(
    { kind: 'member', memberId, value: classicProfile(member, subscription) },
    targetRecord(memberId, assigned.keys()),
    progressRecord(memberId, { epoch, previousEpoch: epoch, state, assigned, revoking }),
  );
}

function targetsEveryPartition(group: ConsumerGroup, image: ClusterImage): boolean {
  const targeted = new Set([...group.targets.values()].flatMap((target) => [...target]));
  return [...group.subscribedTopics()]
    .flatMap((name) => image.topic(name) ?? [])
    .every(({ id, partitions }) => partitions.every((_, index) => targeted.has(partitionKey(id, index))));
}

function cannotUpgrade(reason: string): KafkaError {
  return new KafkaError(
    ErrorCode.GROUP_ID_NOT_FOUND,
    `This classic group cannot become a consumer group while it has members: ${reason}.`,
  );
}

/** A group whose change of type would not fit one batch stays as it is, where its classic members are served as well. */
export function canDowngrade({ group, step }: ConsumerDraft, members: readonly Member[]): boolean {
  const { consumer, maxGroupSize } = step.settings;
  const isAllowed = consumer.migrationPolicy === 'bidirectional' || consumer.migrationPolicy === 'downgrade';
  if (!isAllowed || members.length === 0 || members.length > maxGroupSize || !members.every(isClassic))
    return false;
  let bytes = 0;
  for (const memberId of group.members.keys()) bytes += tombstoneBytes(step.groupId, memberId);
  for (const member of members) {
    const { id, profile } = member;
    bytes += Buffer.byteLength([id, profile.instanceId, profile.clientId, profile.clientHost].join());
    bytes += sizeOfProtocols(protocolsOf(member)) + classicAssignment(member, step.image).length;
  }
  return bytes <= MAX_DOWNGRADE_BYTES;
}

/** A classic group of these members in place of a consumer group. It is stored with no leader if it must rebalance. */
export function downgrade(
  { group, step }: ConsumerDraft,
  members: readonly Member[],
  mustRebalance: boolean,
): void {
  const protocol = electProtocol(members.map((member) => ({ protocols: protocolsOf(member) })));
  const value = {
    protocolType: CONSUMER_PROTOCOL_TYPE,
    generation: group.groupEpoch,
    protocol,
    leader: mustRebalance ? null : (members[0]?.id ?? null),
    currentStateTimestamp: step.timestampMs,
    members: members.map((member) => ({
      memberId: member.id,
      groupInstanceId: member.profile.instanceId,
      clientId: member.profile.clientId,
      clientHost: member.profile.clientHost,
      rebalanceTimeout: member.profile.rebalanceTimeoutMs,
      sessionTimeout: member.profile.classicMemberMetadata?.sessionTimeoutMs ?? 0,
      subscription: metadataFor({ protocols: protocolsOf(member) }, protocol),
      assignment: classicAssignment(member, step.image),
    })),
  };
  for (const tombstone of group.tombstones()) step.records.push(tombstone);
  step.records.push({ kind: 'classic', value });
  step.events.push('The consumer group becomes a classic group');
}

export function protocolsOf({ profile }: Member): readonly MemberProtocol[] {
  return profile.classicMemberMetadata?.supportedProtocols ?? [];
}

export function classicProfile(
  member: Pick<
    ClassicMember,
    'instanceId' | 'clientId' | 'clientHost' | 'sessionTimeoutMs' | 'rebalanceTimeoutMs' | 'protocols'
  >,
  { rackId, topics }: Subscription,
): Profile {
  const { instanceId, clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs, protocols } = member;
  return {
    instanceId,
    rackId: rackId === '' ? null : rackId,
    clientId,
    clientHost,
    subscribedTopicNames: inOrder(topics),
    subscribedTopicRegex: '',
    rebalanceTimeoutMs,
    serverAssignor: null,
    classicMemberMetadata: { sessionTimeoutMs, supportedProtocols: [...protocols] },
  };
}

/** Throws a MalformedMessageError, but not for a client that names a version and leaves out what that adds. */
export function readSubscription(metadata: Buffer): Subscription {
  try {
    return decodeConsumerProtocol(ConsumerProtocolSubscription, metadata);
  } catch (error) {
    if (!(error instanceof MalformedMessageError)) throw error;
    return {
      topics: decodeSubscribedTopics(metadata),
      userData: null,
      ownedPartitions: [],
      generationId: -1,
      rackId: null,
    };
  }
}

/** As SyncGroup carries it, in the version of the member's subscription. */
export function classicAssignment(member: Member, image: ClusterImage): Buffer {
  const named = protocolsOf(member)[0]?.metadata;
  const version =
    named && named.length >= 2 ? Math.min(named.readUInt16BE(), ConsumerProtocolAssignment.maxVersion) : 0;
  const assignedPartitions = byNamedTopic(member.assigned.keys(), image).map(({ topicName, partitions }) => ({
    topic: topicName,
    partitions,
  }));
  return encodeConsumerProtocol(ConsumerProtocolAssignment, version, { assignedPartitions });
}

/** A classic member names its topics. While a topic's znode is unreadable, nobody can say which keys that means. */
export function hasKnownIds(topics: Subscription['ownedPartitions'], image: ClusterImage): boolean {
  return !topics.some(({ topic }) => isAssignmentUnreadable(image.topic(topic)));
}

export function toKeys(topics: Subscription['ownedPartitions'], image: ClusterImage): PartitionKey[] {
  return topics.flatMap(({ topic: name, partitions }) => {
    const topic = image.topic(name);
    return topic
      ? partitions.filter((each) => topic.partitions[each]).map((each) => partitionKey(topic.id, each))
      : [];
  });
}
