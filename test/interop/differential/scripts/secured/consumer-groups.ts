import {
  ConfigResourceType,
  ConsumerGroupDescribeApi,
  ConsumerGroupHeartbeatApi,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
  OffsetCommitApi,
  OffsetFetchApi,
  StreamsGroupDescribeApi,
  StreamsGroupHeartbeatApi,
  topicsOfTopology,
} from '@odradek/protocol';
import { joiningAsStreams, wordCountTopology } from '../../../../support/streams.ts';
import { acl, Operation, replaceAcls, Resource } from '../../acl-requests.ts';
import type { Script } from '../../session.ts';

const GUEST = { user: 'guest' } as const;

export const guardedConsumers: Script = async (session) => {
  for (const name of ['half-open', 'half-shut']) await session.createTopic(name, [[1]]);
  const [groupId, adminsGroup] = ['half-sighted', 'half-sighted-not'];
  await replaceAcls(session, [acl('half-open'), acl('*', { resourceType: Resource.GROUP })]);
  const joining = { groupId, memberId: 'a', rebalanceTimeoutMs: 60_000, topicPartitions: [] };
  const both = { subscribedTopicNames: ['half-open', 'half-shut'] };

  await session.ask('naming a denied topic', ConsumerGroupHeartbeatApi, { ...joining, ...both }, GUEST);
  await session.ask(
    'matching one',
    ConsumerGroupHeartbeatApi,
    { ...joining, subscribedTopicRegex: 'half-.*' },
    GUEST,
  );
  await session.until(
    ConsumerGroupDescribeApi,
    { groupIds: [groupId] },
    ({ groups }) => groups[0].groupEpoch > 1,
  );
  await session.ask(
    'it gets only the other',
    ConsumerGroupHeartbeatApi,
    { groupId, memberId: 'a', memberEpoch: 1 },
    GUEST,
  );
  await session.send(ConsumerGroupHeartbeatApi, { ...joining, ...both, groupId: adminsGroup });
  await session.ask(
    'one with a denied topic',
    ConsumerGroupDescribeApi,
    { groupIds: [groupId, adminsGroup], includeAuthorizedOperations: true },
    GUEST,
  );

  const byId = { ...GUEST, version: 10 };
  const [partitions, partitionIndexes] = [[{ partitionIndex: 0 }], [0]];
  const named = (fields: object) =>
    ['half-shut', 'half-absent', 'half-open'].map((name) => ({ name, ...fields }));
  const view = (topics) => ({
    errorCodes: topics.map(({ partitions: [{ errorCode }] }) => errorCode).sort(),
  });
  await session.ask(
    'by id',
    OffsetCommitApi,
    { groupId: 'half-lone', topics: named({ partitions }) },
    { ...byId, view: ({ topics }) => view(topics) },
  );
  await session.ask(
    'by id',
    OffsetFetchApi,
    { groups: [{ groupId: 'half-lone', topics: named({ partitionIndexes }) }] },
    { ...byId, view: ({ groups }) => view(groups[0].topics) },
  );
  const resources = [{ resourceType: ConfigResourceType.GROUP, resourceName: groupId }];
  await session.ask('a group', DescribeConfigsApi, { resources }, GUEST);
  await session.ask('a group', IncrementalAlterConfigsApi, { resources }, GUEST);

  for (const id of [groupId, adminsGroup])
    await session.send(ConsumerGroupHeartbeatApi, { groupId: id, memberId: 'a', memberEpoch: -1 });
};

export const guardedStreams: Script = async (session) => {
  const groupId = 'fenced-flow';
  await session.createTopic(groupId, [[1]]);
  const subtopologies = wordCountTopology(groupId);
  const join = (label: string) =>
    session.ask(label, StreamsGroupHeartbeatApi, joiningAsStreams(groupId, 'a', subtopologies), {
      ...GUEST,
      view: ({ errorCode, status }) => ({
        errorCode,
        isMissingTopics: status.some(({ statusCode }) => statusCode === 3),
      }),
    });
  const describe = (label: string) =>
    session.ask(
      label,
      StreamsGroupDescribeApi,
      { groupIds: [groupId] },
      { ...GUEST, view: ({ groups: [{ errorCode, groupState }] }) => ({ errorCode, groupState }) },
    );
  const ofGroup = acl('*', { resourceType: Resource.GROUP });
  const names = topicsOfTopology({ subtopologies });
  const describing = names.map((name) => acl(name, { operation: Operation.DESCRIBE }));

  await replaceAcls(session, [ofGroup, acl(groupId)]);
  await join('internal topics that it may not see');
  await replaceAcls(session, [ofGroup, ...describing]);
  await join('internal topics that it may not create');
  await session.settle();
  await join('they have not been created');
  await describe('not ready');
  await replaceAcls(session, [ofGroup, ...names.map((name) => acl(name, { operation: Operation.ALL }))]);
  await join('internal topics that it may create');
  for (const name of names) await session.untilTopic(name, ({ partitions }) => partitions.length === 1);
  await replaceAcls(session, [ofGroup, acl(groupId)]);
  await describe('internal topics that it may not see');
  await session.send(StreamsGroupHeartbeatApi, { groupId, memberId: 'a', memberEpoch: -1 });
};
