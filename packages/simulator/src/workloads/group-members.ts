// One life of a consumer, in each protocol. Each says truthfully what it works on, and is at times slow to let go.
import {
  assignedPartitions,
  byTopic,
  type Group,
  hasCode,
  partitionName,
  type TopicPartition,
} from '@odradek/client';
import {
  CONSUMER_PROTOCOL_TYPE,
  ConsumerGroupHeartbeatApi,
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  decodeConsumerProtocol,
  encodeConsumerProtocol,
  ErrorCode,
  HeartbeatApi,
  LeaveGroupApi,
} from '@odradek/protocol';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { type ClassicMember, joinAndSync, REJOIN_CODES, SESSION_TIMEOUT_MS, whole } from './groups.ts';
import { expecting } from './workload.ts';

const MAX_HEARTBEAT_PAUSE_MS = 200;
const FENCING_CODES = [
  ErrorCode.UNKNOWN_MEMBER_ID,
  ErrorCode.FENCED_MEMBER_EPOCH,
  ErrorCode.FENCED_INSTANCE_ID,
];
/** The first is for a member that heartbeats into a group which has become classic again. */
const REFUSALS = [ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.UNRELEASED_INSTANCE_ID, ...FENCING_CODES];

export interface SharedPartition extends TopicPartition {
  readonly topicId: string;
}

export interface Life {
  readonly cluster: SimulatedCluster;
  readonly group: Group;
  readonly name: string;
  readonly partitions: readonly SharedPartition[];
  readonly isOver: () => boolean;
  /** From now on the member works on these. */
  readonly hold: (partitions: readonly TopicPartition[]) => void;
  /** Call before a request. Call the result if the answer confirms all that the member holds. */
  readonly beginRenewal: () => () => void;
}

const chance = ({ cluster }: Life, probability: number): boolean =>
  cluster.world.random.fraction() < probability;
const pause = ({ cluster }: Life): Promise<void> =>
  cluster.sleep(cluster.world.random.fraction() * MAX_HEARTBEAT_PAUSE_MS);
const isAmong =
  (list: readonly TopicPartition[]) =>
  (each: TopicPartition): boolean =>
    list.some((other) => partitionName(other) === partitionName(each));
const topicsOf = (partitions: readonly TopicPartition[]): string[] => [
  ...new Set(partitions.map(({ topic }) => topic)),
];

/** KIP-848. With an instance id, it leaves its partitions to the next life. */
export async function liveByHeartbeats(life: Life, instanceId: string | null): Promise<void> {
  const { cluster, partitions } = life;
  const group: Group = life.group;
  const identity = { groupId: group.id, memberId: life.name, instanceId };
  const topics = topicsOf(partitions);
  const subscribe = (): object => ({
    rebalanceTimeoutMs: SESSION_TIMEOUT_MS,
    serverAssignor: cluster.pick([null, 'uniform', 'range']),
    ...cluster.pick([
      { subscribedTopicNames: topics, subscribedTopicRegex: '' },
      { subscribedTopicNames: [], subscribedTopicRegex: topics.join('|') },
    ]),
  });
  const isStubborn = chance(life, 0.15);
  let profile = subscribe();
  let [memberEpoch, isInDoubt] = [0, true];
  let owned: SharedPartition[] = [];
  let assigned: SharedPartition[] = [];
  while (!life.isOver()) {
    const isResubscribing = chance(life, 0.05);
    if (isResubscribing)
      profile = chance(life, 0.5)
        ? { ...subscribe(), subscribedTopicNames: [cluster.pick(topics)], subscribedTopicRegex: '' }
        : subscribe();
    const topicPartitions = owned.map(({ topicId, partition }) => ({ topicId, partitions: [partition] }));
    const request = {
      ...identity,
      memberEpoch,
      topicPartitions,
      ...((isInDoubt || isResubscribing) && profile),
    };
    const renew = life.beginRenewal();
    try {
      const reply = await group.ask(ConsumerGroupHeartbeatApi, request, whole);
      group.check(reply);
      [memberEpoch, isInDoubt] = [reply.memberEpoch, false];
      const told = reply.assignment?.topicPartitions;
      if (told)
        assigned = partitions.filter((each) =>
          told.some(
            ({ topicId, partitions: indexes }) =>
              topicId === each.topicId && indexes.includes(each.partition),
          ),
        );
      // While it has something to give up, its rebalance timeout runs, and no heartbeat puts that off.
      const isConfirmed = owned.every(isAmong(assigned));
      if (isConfirmed || (!isStubborn && chance(life, 0.6))) owned = assigned;
      life.hold(owned);
      if (isConfirmed) renew();
    } catch (error) {
      expecting(REFUSALS)(error);
      isInDoubt = true;
      if (hasCode(error, ...REFUSALS)) [memberEpoch, owned, assigned] = [0, [], []];
      life.hold(owned);
    }
    await pause(life);
  }
  if (chance(life, 0.2)) return;
  life.hold([]);
  const leaving = { ...identity, memberEpoch: instanceId === null ? -1 : -2 };
  await group
    .ask(ConsumerGroupHeartbeatApi, leaving, whole)
    .then((reply) => group.check(reply))
    .catch(expecting(REFUSALS));
}

/** An eager member gives up everything before it joins. A cooperative one gives up only what it must, and joins again. */
export async function liveByGenerations(life: Life, isCooperative: boolean): Promise<void> {
  const group: Group = life.group;
  const member: ClassicMember = { group, memberId: '' };
  let owned: TopicPartition[] = [];
  const own = (partitions: TopicPartition[]): void => life.hold((owned = partitions));
  while (!life.isOver()) {
    try {
      if (!isCooperative) own([]);
      const metadata = encodeConsumerProtocol(ConsumerProtocolSubscription, 1, {
        topics: topicsOf(life.partitions),
        ownedPartitions: listed(owned),
      });
      let renew = life.beginRenewal();
      const { membership, assignment } = await joinAndSync(
        member,
        CONSUMER_PROTOCOL_TYPE,
        metadata,
        (members) => deal(life, members),
      );
      const assigned = assignedPartitions(assignment);
      const mustRevoke = !owned.every(isAmong(assigned));
      if (mustRevoke) await pause(life);
      own(assigned);
      while (!mustRevoke && !life.isOver()) {
        renew();
        await pause(life);
        renew = life.beginRenewal();
        group.check(await group.ask(HeartbeatApi, { groupId: group.id, ...membership }, whole));
      }
    } catch (error) {
      expecting(REJOIN_CODES)(error);
      if (hasCode(error, ErrorCode.UNKNOWN_MEMBER_ID)) member.memberId = '';
      if (hasCode(error, ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.ILLEGAL_GENERATION)) own([]);
      if (!hasCode(error, ...REJOIN_CODES)) await pause(life);
    }
  }
  if (chance(life, 0.2)) return;
  own([]);
  await group
    .ask(LeaveGroupApi, { groupId: group.id, members: [{ memberId: member.memberId }] }, whole)
    .catch(expecting());
}

/** At random, but what one member claims goes to no other in that generation. */
function deal({ cluster, partitions }: Life, members: readonly { metadata: Buffer }[]): Buffer[] {
  const claims = members.map(({ metadata }) =>
    decodeConsumerProtocol(ConsumerProtocolSubscription, metadata).ownedPartitions.flatMap(
      ({ topic, partitions: indexes }) => indexes.map((partition) => ({ topic, partition })),
    ),
  );
  const winners = partitions.map((partition) => {
    const claimants = claims.filter((claim) => isAmong(claim)(partition));
    const winner = cluster.pick([...claimants, ...claimants, ...claimants, cluster.pick(claims)]);
    return claimants.every((claimant) => claimant === winner) ? winner : undefined;
  });
  return claims.map((claim) =>
    encodeConsumerProtocol(ConsumerProtocolAssignment, 0, {
      assignedPartitions: listed(partitions.filter((_, index) => winners[index] === claim)),
    }),
  );
}

function listed(partitions: readonly TopicPartition[]): { topic: string; partitions: number[] }[] {
  return byTopic(partitions, ({ partition }) => partition).map(({ name, partitions: indexes }) => ({
    topic: name,
    partitions: indexes,
  }));
}
