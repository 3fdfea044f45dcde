import {
  DeleteGroupsApi,
  DescribeGroupsApi,
  FindCoordinatorApi,
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  ListGroupsApi,
  OffsetCommitApi,
  OffsetDeleteApi,
  OffsetFetchApi,
  SyncGroupApi,
  ConsumerProtocolSubscription,
  encodeConsumerProtocol,
} from '@odradek/protocol';
import { firstInKafka4 } from '../../dropped-versions.ts';
import { type Script, type Session, versionsOf } from '../session.ts';

const protocol = (name: string) => ({
  name,
  metadata: encodeConsumerProtocol(ConsumerProtocolSubscription, 0, { topics: ['subscribed'] }),
});
const joining = (groupId: string, fields = {}) => ({
  groupId,
  sessionTimeoutMs: 60_000,
  rebalanceTimeoutMs: 60_000,
  protocolType: 'consumer',
  protocols: [protocol('range')],
  ...fields,
});
const assigning = (...memberIds: string[]) => ({
  assignments: memberIds.map((memberId, index) => ({ memberId, assignment: Buffer.from(`share ${index}`) })),
});
const committing = (groupId: string, name: string, partition = {}, request = {}) => ({
  groupId,
  topics: [
    {
      name,
      partitions: [{ partitionIndex: 0, committedOffset: 5, committedMetadata: 'note', ...partition }],
    },
  ],
  ...request,
});
/** In the form of every version: each drops the fields that it lacks. */
const fetching = (groupId: string, topics: object[] | null) => ({
  groupId,
  topics,
  groups: [{ groupId, topics }],
});
const leaving = (groupId: string, memberId: string, groupInstanceId: string | null = null) => ({
  groupId,
  memberId,
  members: [{ memberId, groupInstanceId }],
});
const only = (id: string) => ({
  view: ({ errorCode, groups }) => ({ errorCode, groups: groups.filter(({ groupId }) => groupId === id) }),
});

/** Makes a stable group of one member, and returns what identifies it in requests. */
async function formGroup(session: Session, groupId: string) {
  const { memberId, generationId } = await session.send(JoinGroupApi, joining(groupId), { version: 3 });
  await session.send(SyncGroupApi, { groupId, memberId, generationId, ...assigning(memberId) });
  return { groupId, memberId, generationId };
}

export const coordinators: Script = async (session) => {
  const { address } = session.brokers[session.coordinatorId - 1];
  const describe = ({ key, errorCode, nodeId, host, port }) =>
    errorCode
      ? { key, errorCode, nodeId, host, port }
      : { key, isRight: nodeId === session.coordinatorId && `${host}:${port}` === address };
  const view = (response) => ({
    found: (response.coordinators.length > 0 ? response.coordinators : [{ ...response, key: 'one' }]).map(
      describe,
    ),
  });
  await session.askInEachVersion(
    'groups',
    FindCoordinatorApi,
    { key: 'a', coordinatorKeys: ['a', 'b'] },
    { view },
  );
  await session.ask('empty group id', FindCoordinatorApi, { coordinatorKeys: [''] }, { view });
  await session.ask('no keys', FindCoordinatorApi, { coordinatorKeys: [] });
  await session.ask('unknown key type', FindCoordinatorApi, { keyType: 9, coordinatorKeys: ['a'] });

  await session.createTopic('anywhere', [[1]]);
  const requestsOf = (groupId: string) =>
    [
      [JoinGroupApi, joining(groupId, { memberId: 'stranger' })],
      [SyncGroupApi, { groupId, memberId: 'stranger' }],
      [HeartbeatApi, { groupId, memberId: 'stranger' }],
      [LeaveGroupApi, leaving(groupId, 'stranger')],
      [
        OffsetCommitApi,
        committing(groupId, 'anywhere', {}, { memberId: 'stranger', generationIdOrMemberEpoch: 1 }),
      ],
      [OffsetFetchApi, fetching(groupId, [{ name: 'anywhere', partitionIndexes: [0] }])],
      [OffsetDeleteApi, committing(groupId, 'anywhere')],
      [DescribeGroupsApi, { groups: [groupId] }],
      [DeleteGroupsApi, { groupsNames: [groupId] }],
    ] as const;
  const broker = 3 - session.coordinatorId;
  for (const [api, request] of requestsOf('nobody')) {
    await session.ask('wrong broker', api, request, { broker });
    await session.ask('wrong broker, oldest version', api, request, { broker, version: firstInKafka4(api) });
    await session.ask('unknown group', api, request);
    await session.ask('unknown group, oldest version', api, request, { version: firstInKafka4(api) });
  }
  for (const [api, request] of requestsOf('')) await session.ask('empty group id', api, request);
};

export const membership: Script = async (session) => {
  for (const version of versionsOf(JoinGroupApi))
    await session.ask(`first request, v${version}`, JoinGroupApi, joining(`joined-${version}`), { version });

  const groupId = 'team';
  const describe = (label: string) => session.ask(label, DescribeGroupsApi, { groups: [groupId] });
  const { memberId } = await session.ask('without an id', JoinGroupApi, joining(groupId));
  await session.ask('with the allotted id', JoinGroupApi, joining(groupId, { memberId }));
  const first = { groupId, memberId, generationId: 1 };
  // Kafka answers the join before it has stored the new group, and describes only what is stored.
  await session.until(DescribeGroupsApi, { groups: [groupId] }, ({ groups }) => groups[0].errorCode === 0);
  await describe('awaiting the assignment');
  await session.ask('awaiting the assignment', HeartbeatApi, first);
  await session.ask('stale generation', SyncGroupApi, { ...first, generationId: 0 });
  await session.ask('unknown member', SyncGroupApi, { ...first, memberId: 'stranger' });
  await session.ask('other protocol', SyncGroupApi, {
    ...first,
    protocolType: 'consumer',
    protocolName: 'sticky',
  });
  await session.askInEachVersion('valid', SyncGroupApi, { ...first, ...assigning(memberId) });
  await session.askInEachVersion('valid', HeartbeatApi, first);
  await session.ask('stale generation', HeartbeatApi, { ...first, generationId: 0 });
  await session.ask('unknown member', HeartbeatApi, { ...first, memberId: 'stranger' });
  await session.askInEachVersion('stable', DescribeGroupsApi, {
    groups: [groupId],
    includeAuthorizedOperations: true,
  });
  await session.askInEachVersion('stable', ListGroupsApi, {}, only(groupId));
  for (const state of ['Stable', 'stable', 'Empty', 'Unheard'])
    await session.ask(`filter ${state}`, ListGroupsApi, { statesFilter: [state] }, only(groupId));
  await session.ask('with members', DeleteGroupsApi, { groupsNames: [groupId] });

  const invalid = {
    'session timeout too short': { sessionTimeoutMs: 1 },
    'session timeout too long': { sessionTimeoutMs: 2_000_000 },
    'other protocol type': { protocolType: 'connect' },
    'no protocol in common': { protocols: [protocol('sticky')] },
    'no protocols': { protocols: [] },
    'unknown member': { memberId: 'stranger' },
    'new group without a protocol type': { groupId: 'formless', protocolType: '' },
  };
  for (const [label, fields] of Object.entries(invalid))
    await session.ask(label, JoinGroupApi, joining(groupId, fields));

  const { memberId: secondId } = await session.ask('second member', JoinGroupApi, joining(groupId));
  const secondJoin = session.send(JoinGroupApi, joining(groupId, { memberId: secondId }));
  await session.until(HeartbeatApi, first, ({ errorCode }) => errorCode !== 0);
  await session.ask('rebalancing', HeartbeatApi, first);
  await session.ask('rebalancing', SyncGroupApi, first);
  await describe('rebalancing');
  await session.ask('the leader joins again', JoinGroupApi, joining(groupId, { memberId }));
  session.record('the follower is admitted', JoinGroupApi, await secondJoin);
  await session.ask('leaving a member out', SyncGroupApi, {
    ...first,
    generationId: 2,
    ...assigning(memberId),
  });
  await session.ask('the member left out', SyncGroupApi, { groupId, memberId: secondId, generationId: 2 });
  await session.ask(
    'an unchanged follower joins again',
    JoinGroupApi,
    joining(groupId, { memberId: secondId }),
  );

  await session.askInEachVersion('unknown member', LeaveGroupApi, leaving(groupId, 'stranger'));
  await session.ask('valid, v0', LeaveGroupApi, leaving(groupId, secondId), { version: 0 });
  await session.ask('valid', LeaveGroupApi, leaving(groupId, memberId));
  await describe('empty');
  await session.askInEachVersion('first empty, then gone', DeleteGroupsApi, { groupsNames: [groupId] });
  await session.ask('deleted', ListGroupsApi, {}, only(groupId));
};

export const staticMembership: Script = async (session) => {
  const [groupId, groupInstanceId] = ['settled', 'host-1'];
  const { memberId } = await session.ask('first run', JoinGroupApi, joining(groupId, { groupInstanceId }));
  const old = { groupId, groupInstanceId, memberId, generationId: 1 };
  await session.ask('first run', SyncGroupApi, { ...old, ...assigning(memberId) });
  const restarted = await session.ask('restarted', JoinGroupApi, joining(groupId, { groupInstanceId }));
  await session.ask('restarted', SyncGroupApi, { ...old, memberId: restarted.memberId });
  await session.ask('restarted', DescribeGroupsApi, { groups: [groupId] });

  await session.ask('replaced instance', HeartbeatApi, old);
  await session.ask('replaced instance', SyncGroupApi, old);
  await session.ask('replaced instance', JoinGroupApi, joining(groupId, old));
  await session.ask('replaced instance', LeaveGroupApi, leaving(groupId, memberId, groupInstanceId));
  await session.ask('unknown instance', HeartbeatApi, { ...old, groupInstanceId: 'host-2' });
  await session.ask('unknown instance', LeaveGroupApi, leaving(groupId, '', 'host-2'));
  await session.ask('by instance alone', LeaveGroupApi, leaving(groupId, '', groupInstanceId));
};

export const commits: Script = async (session) => {
  await session.createTopic('subscribed', [[1], [1]]);
  await session.createTopic('ignored', [[1]]);
  const wanted = [
    { name: 'subscribed', partitionIndexes: [0, 1, 9] },
    { name: 'absent', partitionIndexes: [0] },
  ];

  await session.askInEachVersion(
    'outside a group',
    OffsetCommitApi,
    committing('lone', 'subscribed', { committedLeaderEpoch: 0 }),
  );
  await session.ask('unknown topic', OffsetCommitApi, committing('lone', 'absent'));
  await session.ask(
    'unknown partition',
    OffsetCommitApi,
    committing('lone', 'subscribed', { partitionIndex: 9 }),
  );
  await session.ask(
    'oversized metadata',
    OffsetCommitApi,
    committing('lone', 'subscribed', { committedMetadata: 'x'.repeat(4097) }),
  );
  await session.ask(
    'null metadata',
    OffsetCommitApi,
    committing('lone', 'ignored', { committedMetadata: null }),
  );
  await session.askInEachVersion('named partitions', OffsetFetchApi, fetching('lone', wanted));
  await session.ask('all partitions', OffsetFetchApi, fetching('lone', null));
  await session.ask('all partitions, v2', OffsetFetchApi, fetching('lone', null), { version: 2 });
  await session.ask('no partitions', OffsetFetchApi, fetching('lone', []));
  await session.ask('two groups', OffsetFetchApi, {
    groups: ['lone', 'nobody'].map((groupId) => ({ groupId, topics: null })),
  });
  await session.ask('only offsets', DescribeGroupsApi, { groups: ['lone'] });
  await session.ask('only offsets', ListGroupsApi, {}, only('lone'));
  await session.ask('only offsets', DeleteGroupsApi, { groupsNames: ['lone'] });
  await session.ask('of a deleted group', OffsetFetchApi, fetching('lone', null));

  const { groupId, memberId, generationId } = await formGroup(session, 'committed');
  const member = { memberId, generationIdOrMemberEpoch: generationId };
  const commit = (label: string, request: object, topic = 'subscribed', committedOffset = 99) =>
    session.ask(label, OffsetCommitApi, committing(groupId, topic, { committedOffset }, request));
  await commit('by a member', member, 'subscribed', 7);
  await commit('to a topic not subscribed to', member, 'ignored');
  await commit('stale generation', { ...member, generationIdOrMemberEpoch: 0 });
  await commit('unknown member', { ...member, memberId: 'stranger' });
  await commit('from outside a live group', {});
  await session.ask('subscribed topic', OffsetDeleteApi, committing(groupId, 'subscribed'));
  await session.ask('other topic', OffsetDeleteApi, committing(groupId, 'ignored'));
  await session.ask('unknown topic', OffsetDeleteApi, committing(groupId, 'absent'));
  await session.ask('after refusals and a deletion', OffsetFetchApi, fetching(groupId, null));
  await session.send(LeaveGroupApi, leaving(groupId, memberId));
  await commit('from outside an empty group', {});
};
