import {
  ConfigResourceType,
  ConsumerGroupDescribeApi,
  ConsumerGroupHeartbeatApi,
  ConsumerProtocolAssignment,
  ConsumerProtocolSubscription,
  CreatePartitionsApi,
  AlterConfigsApi,
  DeleteGroupsApi,
  DescribeConfigsApi,
  DescribeGroupsApi,
  encodeConsumerProtocol,
  HeartbeatApi,
  IncrementalAlterConfigsApi,
  JoinGroupApi,
  LeaveGroupApi,
  OffsetCommitApi,
  OffsetDeleteApi,
  OffsetFetchApi,
  SyncGroupApi,
} from '@odradek/protocol';
import { configuring, listing } from '../group-requests.ts';
import { type Script, type Session } from '../session.ts';

/** A group that is assigned at once, and a topic of the same name with four partitions. */
async function setUp(session: Session, groupId: string) {
  await session.send(
    IncrementalAlterConfigsApi,
    configuring(groupId, { 'consumer.assignment.interval.ms': '0' }),
  );
  // Brokers learn of the config before they learn of the topic.
  const topicId = await session.createTopic(groupId, [[1], [1], [1], [1]]);
  const joining = (memberId: string, fields = {}) => ({
    groupId,
    memberId,
    rebalanceTimeoutMs: 60_000,
    subscribedTopicNames: [groupId],
    topicPartitions: [],
    ...fields,
  });
  const ask = (label: string, request: object, options = {}) =>
    session.ask(label, ConsumerGroupHeartbeatApi, { groupId, ...request }, options);
  return {
    topicId,
    joining,
    ask,
    join: (label: string, memberId: string, fields = {}) => ask(label, joining(memberId, fields)),
    beat: (label: string, memberId: string, memberEpoch: number, partitions?: number[], fields = {}) =>
      ask(label, {
        memberId,
        memberEpoch,
        topicPartitions: partitions ? [{ topicId, partitions }] : null,
        ...fields,
      }),
    describe: (label: string) => session.ask(label, ConsumerGroupDescribeApi, { groupIds: [groupId] }),
    committing: (memberId: string, generationIdOrMemberEpoch: number, ...indexes: number[]) => ({
      groupId,
      memberId,
      generationIdOrMemberEpoch,
      topics: [
        {
          name: groupId,
          partitions: indexes.map((partitionIndex) => ({ partitionIndex, committedOffset: 5 })),
        },
      ],
    }),
    list: (label: string, request = {}) => listing(session, label, groupId, request),
  };
}

export const consumerGroups: Script = async (session) => {
  const groupId = 'crew';
  const { ask, join, beat, describe, committing, list } = await setUp(session, groupId);
  const fetching = (memberId: string | null, memberEpoch: number) => ({
    groups: [{ groupId, memberId, memberEpoch, topics: null }],
  });
  await join('the first joins', 'a', { rackId: 'north' });
  await beat('nothing new', 'a', 2);
  await beat('it confirms', 'a', 2, [0, 1, 2, 3]);
  await session.askInEachVersion('by a member', OffsetCommitApi, committing('a', 2, 0));
  await join('the second joins', 'b');
  await describe('before the first knows');
  await beat('the first must revoke', 'a', 2);
  await beat('silence confirms nothing', 'a', 2);
  await beat('it still holds one', 'a', 2, [0, 1, 2]);
  await beat('the second waits', 'b', 3);
  await session.askInEachVersion('revoking', ConsumerGroupDescribeApi, {
    groupIds: [groupId],
    includeAuthorizedOperations: true,
  });
  await list('reconciling');
  await session.ask('of a partition being revoked', OffsetCommitApi, committing('a', 2, 3));
  await beat('the first has revoked', 'a', 2, [0, 1]);
  await beat('the last epoch, holding its own', 'a', 2, [0, 1]);
  await beat('the last epoch, holding more', 'a', 2, [0, 1, 2]);
  await beat('the last epoch, not saying', 'a', 2);
  await beat('an older epoch', 'a', 1, [0, 1]);
  await beat('a later epoch', 'a', 9, [0, 1]);
  await beat('the second gets its share', 'b', 3);
  await beat('a full request', 'b', 3, [2, 3], {
    rebalanceTimeoutMs: 60_000,
    subscribedTopicNames: [groupId],
  });
  await describe('stable');

  await session.ask('an older epoch, held since', OffsetCommitApi, committing('a', 2, 0, 1));
  await session.ask('an older epoch, with one lost', OffsetCommitApi, committing('a', 2, 0, 2, 9));
  await session.ask('an epoch before it got it', OffsetCommitApi, committing('b', 2, 2));
  await session.ask('the right epoch, not its own', OffsetCommitApi, committing('b', 3, 0));
  await session.ask('a later epoch', OffsetCommitApi, committing('a', 4, 0));
  await session.ask('a stranger', OffsetCommitApi, committing('c', 3, 0));
  await session.ask('from outside', OffsetCommitApi, committing('', -1, 0));
  await session.ask('by a member', OffsetFetchApi, fetching('a', 3));
  await session.ask('by a member, by id', OffsetFetchApi, fetching('a', 3), { version: 10 });
  await session.ask('a stale epoch', OffsetFetchApi, fetching('a', 2));
  await session.ask('a stranger', OffsetFetchApi, fetching('c', 3));
  await session.ask('by a tool', OffsetFetchApi, fetching(null, -1));
  await session.ask('subscribed', OffsetDeleteApi, committing('', -1, 0));
  await session.ask('with members', DeleteGroupsApi, { groupsNames: [groupId] });
  await session.askInEachVersion('a consumer group', DescribeGroupsApi, {
    groups: [groupId],
    includeAuthorizedOperations: true,
  });
  for (const type of ['consumer', 'Consumer', 'classic', 'unheard'])
    await list(`type ${type}`, { typesFilter: [type] });

  await join('the first joins again', 'a');
  await beat('another assignor', 'b', 3, undefined, { serverAssignor: 'range' });
  await session.send(CreatePartitionsApi, {
    topics: [{ name: groupId, count: 5, assignments: null }],
    timeoutMs: 30_000,
  });
  await session.createTopic('crew-later', [[1]]);
  await beat('the topic has grown', 'a', 3);
  await describe('grown');
  await beat('unsubscribing', 'b', 4, undefined, { subscribedTopicNames: [] });
  await ask('leaving', { memberId: 'b', memberEpoch: -1 });
  await describe('after a leave');
  await session.ask('by an operator', LeaveGroupApi, {
    groupId,
    members: [{ memberId: 'a', reason: 'stuck' }, { memberId: 'c' }],
  });
  await beat('after its removal', 'a', 5);
  await describe('empty');
  await session.ask('to an empty group', OffsetCommitApi, committing('', -1, 0));
  await session.ask('empty', DeleteGroupsApi, { groupsNames: [groupId] });
  await describe('deleted');
};

export const invalidHeartbeats: Script = async (session) => {
  const { joining, ask, join, describe } = await setUp(session, 'picky');
  const invalid = {
    'no group id': { groupId: '' },
    'a blank group id': { groupId: ' ' },
    'no member id': { memberId: '' },
    'an empty instance id': { instanceId: '' },
    'an empty rack': { rackId: '' },
    'no rebalance timeout': { rebalanceTimeoutMs: -1 },
    'no list of partitions': { topicPartitions: null },
    'partitions already': { topicPartitions: [{ partitions: [0] }] },
    'no subscription': { subscribedTopicNames: null },
    'an unknown assignor': { serverAssignor: 'sticky' },
    'a broken regex': { subscribedTopicRegex: '[' },
    'a regex that is not RE2': { subscribedTopicRegex: '(?=a)a' },
    'an epoch below all': { memberEpoch: -3 },
    'a static leave without an instance id': { memberEpoch: -2 },
    'an unknown group': { memberEpoch: 1 },
    'leaving an unknown group': { memberEpoch: -1 },
  };
  for (const [label, fields] of Object.entries(invalid)) await join(label, 'a', fields);
  await describe('after refusals');
  await session.ask('an empty id', ConsumerGroupDescribeApi, { groupIds: [''] });
  const broker = 3 - session.coordinatorId;
  await ask('wrong broker', joining('a'), { broker });
  await session.ask('wrong broker', ConsumerGroupDescribeApi, { groupIds: ['picky'] }, { broker });
  await join('no topics', 'a', { subscribedTopicNames: [] });
  await join('an absent topic', 'b', { subscribedTopicNames: ['picky-absent'] });
  await ask('version 0 without an id', joining(''), { version: 0 });
  await ask('version 0, staying without an id', { memberEpoch: 1 }, { version: 0 });
  await ask('an unknown member', { memberId: 'c', memberEpoch: 1 });
  await ask('an unknown member leaves', { memberId: 'c', memberEpoch: -1 });
  await describe('in the end');
};

export const staticConsumers: Script = async (session) => {
  const { ask, join, beat, describe, committing } = await setUp(session, 'fixtures');
  const instanceId = 'host-1';
  await join('the first run', 'a', { instanceId });
  await join('while it runs', 'b', { instanceId });
  await join('itself again', 'a', { instanceId });
  await beat('under another member id', 'b', 2, undefined, { instanceId });
  await beat('an unknown instance', 'a', 2, undefined, { instanceId: 'host-2' });
  await ask('another stops for it', { memberId: 'b', memberEpoch: -2, instanceId });
  await ask('it stops', { memberId: 'a', memberEpoch: -2, instanceId });
  await describe('stopped');
  await beat('after stopping', 'a', 2, undefined, { instanceId });
  await join('the second run', 'b', { instanceId });
  await session.ask('an epoch from before the restart', OffsetCommitApi, committing('b', 1, 0));
  await beat('the first run again', 'a', 2, undefined, { instanceId });
  await describe('restarted');
  await ask('it leaves for good', { memberId: 'b', memberEpoch: -1, instanceId });
  await join('a third run', 'c', { instanceId });
  await session.ask('by instance alone', LeaveGroupApi, {
    groupId: 'fixtures',
    members: [{ groupInstanceId: instanceId }],
  });
  await describe('removed');
};

export const regexSubscriptions: Script = async (session) => {
  const groupId = 'matched';
  const { join, beat, describe } = await setUp(session, groupId);
  await session.createTopic('matched-not', [[1]]);
  const subscription = { subscribedTopicNames: null, subscribedTopicRegex: 'm[[:alpha:]]+d' };
  await join('before it is resolved', 'a', subscription);
  await session.until(
    ConsumerGroupDescribeApi,
    { groupIds: [groupId] },
    ({ groups }) => groups[0].groupEpoch > 1,
  );
  await describe('resolved');
  await beat('resolved', 'a', 1);
  await join('the same expression', 'b', subscription);
  await beat('dropping it', 'a', 2, undefined, { subscribedTopicRegex: '' });
  await beat('a broken one in its place', 'b', 3, undefined, { subscribedTopicRegex: 'a{2,1}' });
  await describe('in the end');
};

export const groupMigration: Script = async (session) => {
  const groupId = 'moving';
  const { ask, join, beat, describe, committing, list } = await setUp(session, groupId);
  const topic = session.prefix + groupId;
  const classicJoin = (memberId: string, partitions: number[] = [], fields = {}) => {
    const subscription = { topics: [topic], ownedPartitions: [{ topic, partitions }] };
    const metadata = encodeConsumerProtocol(ConsumerProtocolSubscription, 1, subscription);
    const timeouts = { sessionTimeoutMs: 60_000, rebalanceTimeoutMs: 60_000 };
    return {
      groupId,
      memberId,
      ...timeouts,
      protocolType: 'consumer',
      protocols: [{ name: 'cooperative-sticky', metadata }],
      ...fields,
    };
  };
  const formClassic = async (request, userData: Buffer | null = null) => {
    const { memberId, generationId } = await session.send(JoinGroupApi, request, { version: 3 });
    const assignedPartitions = [{ topic, partitions: [0, 1, 2, 3] }];
    const assignment = encodeConsumerProtocol(ConsumerProtocolAssignment, 1, {
      assignedPartitions,
      userData,
    });
    await session.send(
      SyncGroupApi,
      { groupId: request.groupId, memberId, generationId, assignments: [{ memberId, assignment }] },
      { version: 3 },
    );
    return memberId;
  };
  await formClassic(classicJoin('', [], { groupId: 'moving-connect', protocolType: 'connect' }));
  await join('a group of another protocol type', 'a', { groupId: 'moving-connect' });
  await formClassic(classicJoin('', [], { groupId: 'moving-custom' }), Buffer.from('state'));
  await join('a group with an assignor of its own', 'a', { groupId: 'moving-custom' });

  const memberId = await formClassic(classicJoin(''));
  const old = (generationId: number) => ({
    groupId,
    memberId,
    generationId,
    protocolType: 'consumer',
    protocolName: 'cooperative-sticky',
  });
  await describe('classic');
  await beat('staying in a classic group', 'a', 1);
  await join('a classic group', 'a');
  await describe('upgraded');
  await session.ask('told to rejoin', HeartbeatApi, old(1));
  await session.ask('behind', SyncGroupApi, old(1));
  await session.ask('by the classic member', OffsetCommitApi, committing(memberId, 1, 0), { version: 8 });
  await session.ask('holding all', JoinGroupApi, classicJoin(memberId, [0, 1, 2, 3]));
  await session.ask('to revoke', SyncGroupApi, old(1));
  await session.ask('having revoked', JoinGroupApi, classicJoin(memberId, [0, 1]));
  await session.ask('another assignor', SyncGroupApi, { ...old(2), protocolName: 'range' });
  await session.ask('its share', SyncGroupApi, old(2));
  await session.ask('settled', HeartbeatApi, old(2));
  await session.ask('an old generation', HeartbeatApi, old(1));
  await session.ask('for a member of the new protocol', HeartbeatApi, { ...old(2), memberId: 'a' });
  await session.ask('a later generation', OffsetCommitApi, committing(memberId, 3, 0));
  await beat('its share', 'a', 2);
  await describe('mixed');
  await session.ask('a newcomer without an id', JoinGroupApi, classicJoin(''));
  const refused = {
    'no assignor in common': { protocols: [{ ...classicJoin('').protocols[0], name: 'range' }] },
    'a malformed subscription': {
      memberId,
      protocols: [{ name: 'cooperative-sticky', metadata: Buffer.of(0) }],
    },
    'another protocol type': { protocolType: 'connect' },
    'too short a session': { memberId, sessionTimeoutMs: 1 },
  };
  for (const [label, fields] of Object.entries(refused))
    await session.ask(label, JoinGroupApi, classicJoin('', [], fields));

  await ask('the last of the new protocol leaves', { memberId: 'a', memberEpoch: -1 });
  await list('downgraded');
  await session.ask('downgraded', HeartbeatApi, old(2));
  await session.ask('downgraded', JoinGroupApi, classicJoin(memberId, [0, 1]));
  await session.ask('downgraded', LeaveGroupApi, { groupId, members: [{ memberId }] });
  await join('an empty classic group', 'b');
  await ask('leaving it empty', { memberId: 'b', memberEpoch: -1 });
  await session.ask('an empty consumer group, as a stranger', JoinGroupApi, classicJoin('stranger'));
  await session.ask('an empty consumer group', JoinGroupApi, classicJoin(''), { version: 3 });
  await session.ask('after four changes of type', OffsetFetchApi, { groups: [{ groupId, topics: null }] });
};

export const groupConfigs: Script = async (session) => {
  const groupId = 'tuned';
  const { join } = await setUp(session, groupId);
  const [interval, timeout] = ['consumer.heartbeat.interval.ms', 'consumer.session.timeout.ms'];
  const alter = (label: string, ...request: Parameters<typeof configuring>) =>
    session.ask(label, IncrementalAlterConfigsApi, configuring(...request));
  const describing = (resourceName: string) => ({
    resources: [{ resourceType: ConfigResourceType.GROUP, resourceName, configurationKeys: [timeout] }],
    includeSynonyms: true,
  });
  await session.ask('a group with no configs', DescribeConfigsApi, describing('untouched'));
  await session.ask('no group', DescribeConfigsApi, describing(''));
  await alter('no group', '', { [interval]: '6000' });
  await alter('below the bounds', groupId, { [interval]: '4999' });
  await alter('above the bounds', groupId, { [timeout]: '60001' });
  await alter('not a number', groupId, { [timeout]: 'soon' });
  await alter('an unknown key', groupId, { 'consumer.unheard': '1' });
  await alter('appending', groupId, { [interval]: '1' }, 2);
  await alter('valid', groupId, { [interval]: '6000', [timeout]: '50000' });
  await alter('deleting', groupId, { 'consumer.assignment.interval.ms': null }, 1);
  await session.ask('a group', AlterConfigsApi, configuring('tuned-whole', { [timeout]: '50000' }));
  await session.createTopic('tuned-later', [[1]]);
  await session.askInEachVersion('a group', DescribeConfigsApi, describing(groupId));
  await join('with an interval of its own', 'a');
};
