import {
  ConfigResourceType,
  ConsumerGroupDescribeApi,
  ConsumerGroupHeartbeatApi,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
  OffsetCommitApi,
  OffsetFetchApi,
} from '@odradek/protocol';
import { acl, replaceAcls, Resource } from '../../acl-requests.ts';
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
