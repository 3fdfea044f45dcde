// The versions that Kafka 3.9 serves and Kafka 4 does not.
import {
  AlterReplicaLogDirsApi,
  ApiVersionsApi,
  ConfigResourceType,
  CreateAclsApi,
  CreateTopicsApi,
  DeleteAclsApi,
  DeleteRecordsApi,
  DeleteTopicsApi,
  DescribeAclsApi,
  DescribeConfigsApi,
  DescribeLogDirsApi,
  FetchApi,
  ListOffsetsApi,
  ListOffsetsTimestamp,
  OffsetCommitApi,
  OffsetFetchApi,
  OffsetForLeaderEpochApi,
  WriteTxnMarkersApi,
} from '@odradek/protocol';
import { acl, aclFilter, Pattern, replaceAcls, untilAclCount } from '../acl-requests.ts';
import type { Kafka3Session } from '../kafka3-session.ts';
import { batchOf, NOW, SERVED_APIS } from '../session.ts';

const LAST_API_OF_KAFKA_3 = 75;
const HOUR_MS = 3_600_000;

export async function oldestVersions(session: Kafka3Session) {
  // Fetch 0 to 3 carry the message format from before 0.11.
  const compared = SERVED_APIS.filter((api) => api !== FetchApi && api.key <= LAST_API_OF_KAFKA_3);
  const view = ({ apiKeys }) => ({
    withoutVersion0: apiKeys
      .filter(({ apiKey, minVersion }) => minVersion > 0 && compared.some(({ key }) => key === apiKey))
      .map(({ apiKey }) => apiKey),
  });
  await session.ask('oldest versions', ApiVersionsApi, {}, { view, version: 0 });
}

export async function oldTopicRequests(session: Kafka3Session) {
  const create = (label: string, nameFor: (version: number) => string, fields = {}, validateOnly = false) =>
    session.askInDroppedVersions(label, CreateTopicsApi, (version) => ({
      topics: [{ name: nameFor(version), numPartitions: 2, replicationFactor: 1, ...fields }],
      validateOnly,
    }));
  const created = (version: number) => `old-${version}`;
  await create('new topic', created, { configs: [{ name: 'retention.ms', value: '60000' }] });
  await session.untilTopic(created(1), ({ partitions }) => partitions.length === 2);
  await create('existing topic', created);
  await create('validate only', (version) => `validated-${version}`, {}, true);
  await create('what was only validated', (version) => `validated-${version}`);
  await create('illegal name', () => 'a b');
  await create('too many replicas', () => 'refused', { replicationFactor: 2 });
  await create('unknown config', () => 'refused', { configs: [{ name: 'no.such.key', value: '1' }] });

  const describe = (label: string, resourceType: number, resourceName: string, configurationKeys: string[]) =>
    session.askInDroppedVersions(label, DescribeConfigsApi, () => ({
      resources: [{ resourceType, resourceName, configurationKeys }],
    }));
  const { TOPIC, BROKER } = ConfigResourceType;
  await describe('of a topic', TOPIC, created(0), ['retention.ms', 'segment.ms', 'min.insync.replicas']);
  await describe('of an unknown topic', TOPIC, 'absent', ['retention.ms']);
  await describe('of a broker', BROKER, '1', ['num.partitions', 'message.max.bytes', 'log.retention.hours']);

  for (const name of [created(0), 'absent'])
    await session.askInDroppedVersions(name, DeleteTopicsApi, () => ({
      topicNames: [name],
      timeoutMs: 30_000,
    }));
}

export async function oldOffsetRequests(session: Kafka3Session) {
  // Each batch fills a segment.
  await session.createTopic('segmented', [[1], [1]], { 'segment.bytes': '100' });
  for (let batch = 0; batch < 3; batch++) await session.produce('segmented', batchOf(['a', 'b']));
  const list = (label: string, timestamp: number, maxNumOffsets: number, partitionIndex = 0) =>
    session.askInDroppedVersions(label, ListOffsetsApi, () => ({
      replicaId: -1,
      topics: [{ name: 'segmented', partitions: [{ partitionIndex, timestamp, maxNumOffsets }] }],
    }));
  const { LATEST, EARLIEST, MAX_TIMESTAMP } = ListOffsetsTimestamp;
  const times = {
    latest: LATEST,
    earliest: EARLIEST,
    past: NOW - HOUR_MS,
    future: NOW + 9 * HOUR_MS,
    other: MAX_TIMESTAMP,
  };
  for (const [label, timestamp] of Object.entries(times)) {
    for (const count of [0, 1, 2, 9]) await list(`${label}, at most ${count}`, timestamp, count);
    await list(`${label}, in an empty partition`, timestamp, 9, 1);
  }
  await list('unknown partition', LATEST, 1, 9);
  await session.send(DeleteRecordsApi, {
    topics: [{ name: 'segmented', partitions: [{ partitionIndex: 0, offset: 1 }] }],
    timeoutMs: 30_000,
  });
  await list('earliest after a deletion', EARLIEST, 9);
  await list('latest after a deletion', LATEST, 9);

  await session.askInDroppedVersions(
    'known and unknown epochs and partitions',
    OffsetForLeaderEpochApi,
    () => ({
      topics: [
        {
          topic: 'segmented',
          partitions: [{ partition: 0, leaderEpoch: 0 }, { partition: 1, leaderEpoch: 7 }, { partition: 9 }],
        },
      ],
    }),
  );
  await session.askInDroppedVersions('an abort', WriteTxnMarkersApi, () => ({
    markers: [
      { producerId: 77, producerEpoch: 0, topics: [{ name: 'segmented', partitionIndexes: [1, 9] }] },
    ],
  }));
}

export async function oldCommits(session: Kafka3Session) {
  await session.createTopic('committed', [[1], [1]]);
  const commit = (label: string, partition: object, fields = {}) =>
    session.askInDroppedVersions(label, OffsetCommitApi, (version) => ({
      groupId: `old-${version}`,
      topics: [
        {
          name: 'committed',
          partitions: [{ partitionIndex: 0, committedOffset: 5 + version, ...partition }],
        },
      ],
      ...fields,
    }));
  const fetch = (label: string, groupId: string, partitionIndex: number, version: number) =>
    session.ask(
      `${label}, v${version}`,
      OffsetFetchApi,
      { groupId, topics: [{ name: 'committed', partitionIndexes: [partitionIndex] }] },
      { version },
    );
  await commit('from outside a group', {});
  await commit('with a time of its own', { commitTimestamp: NOW });
  await commit('unknown partition', { partitionIndex: 9 });
  await commit('too much metadata', { committedMetadata: 'x'.repeat(5000) });
  await commit('from a stranger', {}, { memberId: 'stranger', generationIdOrMemberEpoch: 3 });
  for (const version of [0, 1]) {
    await fetch('a commit', `old-${version}`, 0, version);
    await fetch('no commit', `old-${version}`, 1, version);
    await fetch('a commit of the other version', `old-${1 - version}`, 0, version);
  }
}

export async function oldAclRequests(session: Kafka3Session) {
  await replaceAcls(session, [acl('orders', { resourcePatternType: Pattern.PREFIXED })]);
  await session.askInDroppedVersions('two', CreateAclsApi, () => ({ creations: [acl('orders'), acl('*')] }));
  await untilAclCount(session, 3);
  const named = aclFilter({ resourceNameFilter: 'orders' });
  await session.askInDroppedVersions('all literal ones', DescribeAclsApi, () => aclFilter());
  await session.askInDroppedVersions('by name', DescribeAclsApi, () => named);
  await session.askInDroppedVersions('by name', DeleteAclsApi, () => ({ filters: [named] }));
  await untilAclCount(session, 2);
}

export async function oldLogDirRequests(session: Kafka3Session) {
  await session.createTopic('moved', [[1]]);
  await session.produce('moved', batchOf(['a']));
  const move = (label: string, path: string) =>
    session.askInDroppedVersions(label, AlterReplicaLogDirsApi, () => ({
      dirs: [{ path, topics: [{ name: 'moved', partitions: [0] }] }],
    }));
  const [target] = session.brokers[0].logDirectories;
  await move('unknown directory', '/nowhere');
  await move('to a directory', target);
  const request = { topics: [{ topic: 'moved', partitions: [0] }] };
  await session.until(DescribeLogDirsApi, request, ({ results }) =>
    results.every(({ logDir, topics }) => {
      const replicas = topics.flatMap(({ partitions }) => partitions);
      return replicas.length === Number(logDir === target) && !replicas[0]?.isFutureKey;
    }),
  );
  await session.askInDroppedVersions('after a move', DescribeLogDirsApi, () => request);
}
