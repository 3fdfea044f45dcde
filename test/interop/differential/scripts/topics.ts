import {
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteTopicsApi,
  ErrorCode,
  MetadataApi,
  ProduceApi,
} from '@odradek/protocol';
import { batchOf, produceRequest, type Script, UNKNOWN_TOPIC_ID, versionsOf } from '../session.ts';

const timeoutMs = 30_000;
const isGone = ({ errorCode }) => errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;

export const createTopics: Script = async (session) => {
  // The configs script compares the full list of a topic's configs.
  const view = ({ topics }) => ({
    topics: topics.map((topic) => ({
      ...topic,
      configs: (topic.configs ?? []).filter(({ name }) => name.startsWith('retention.')),
    })),
  });
  const topic = (name: string, fields = {}) => ({ name, numPartitions: 1, replicationFactor: 1, ...fields });
  const create = (label: string, topics: object[], request = {}, version = CreateTopicsApi.maxVersion) =>
    session.ask(label, CreateTopicsApi, { topics, timeoutMs, ...request }, { view, version });
  const assigned = (...replicas: number[][]) => ({
    numPartitions: -1,
    replicationFactor: -1,
    assignments: replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
  });
  const config = (name: string, value: string | null) => ({ configs: [{ name, value }] });

  for (const version of versionsOf(CreateTopicsApi)) {
    await create(
      `valid, v${version}`,
      [topic(`created-${version}`, config('retention.ms', '60000'))],
      {},
      version,
    );
  }
  await create('defaults', [topic('with_defaults', assigned())]);
  await create('assigned', [topic('assigned', assigned([2, 1], [1, 2]))]);
  await session.untilTopic('assigned', ({ partitions }) => partitions.length === 2);
  await create('validate only', [topic('validated')], { validateOnly: true });
  await create('exists', [topic('assigned')]);
  await create('exists, validate only', [topic('assigned')], { validateOnly: true });
  await create('a name twice', [topic('twice'), topic('twice')]);
  await create('one good, one bad', [topic('good'), topic('bad', { numPartitions: 0 })]);
  await create(
    'illegal names',
    ['', '.', '..', 'a b', 'a/b', 'é', 'x'.repeat(250)].map((name) => topic(name)),
  );
  await create('dot collides with underscore', [topic('with.defaults')]);
  await create('no topics', []);
  await create('empty replica list', [topic('refused', assigned([]))], { validateOnly: true });
  await create('unknown broker', [topic('refused', assigned([9]))], { validateOnly: true });

  const invalid = {
    'negative partitions': { numPartitions: -2 },
    'no replicas': { replicationFactor: 0 },
    'more replicas than brokers': { replicationFactor: 3 },
    'counts and an assignment': { ...assigned([1]), numPartitions: 1 },
    'a replica twice': assigned([1, 1]),
    'uneven replica lists': assigned([1], [1, 2]),
    'partitions not from zero': { ...assigned(), assignments: [{ partitionIndex: 1, brokerIds: [1] }] },
    'unknown config': config('no.such.key', '1'),
    'config of the wrong type': config('retention.ms', 'soon'),
    'config out of range': config('min.insync.replicas', '0'),
    'null config': config('retention.ms', null),
  };
  for (const [label, fields] of Object.entries(invalid)) await create(label, [topic('refused', fields)]);
  const topics = ['refused', 'validated', 'twice', 'bad', 'assigned'].map((name) => ({ name }));
  await session.ask('only valid topics were created', MetadataApi, { topics, allowAutoTopicCreation: false });
};

export const createPartitions: Script = async (session) => {
  await session.createTopic('grown');
  const topic = (count: number, replicas?: number[][], name = 'grown') => ({
    name,
    count,
    assignments: replicas?.map((brokerIds) => ({ brokerIds })) ?? null,
  });
  for (const version of versionsOf(CreatePartitionsApi)) {
    await session.ask(
      `valid, v${version}`,
      CreatePartitionsApi,
      { topics: [topic(version + 2, [[2, 1]])], timeoutMs },
      { version },
    );
    await session.untilTopic('grown', ({ partitions }) => partitions.length === version + 2);
  }
  await session.ask('validate only', CreatePartitionsApi, {
    topics: [topic(9)],
    timeoutMs,
    validateOnly: true,
  });
  const invalid = {
    'same count': [topic(5)],
    'lower count': [topic(1)],
    'unknown topic': [topic(2, undefined, 'absent')],
    'a topic twice': [topic(6), topic(7)],
    'too few assignments': [topic(7, [[1, 2]])],
    'other replication factor': [topic(6, [[1]])],
    'a replica twice': [topic(6, [[1, 1]])],
    'unknown broker': [topic(6, [[1, 9]])],
  };
  for (const [label, topics] of Object.entries(invalid))
    await session.ask(label, CreatePartitionsApi, { topics, timeoutMs });
  await session.ask('only valid partitions were added', MetadataApi, { topics: [{ name: 'grown' }] });
};

export const deleteTopics: Script = async (session) => {
  const remove = (
    label: string,
    topics: { name?: string; topicId?: string }[],
    version = DeleteTopicsApi.maxVersion,
  ) =>
    session.ask(
      label,
      DeleteTopicsApi,
      { topics, topicNames: topics.map(({ name }) => name), timeoutMs },
      { version },
    );

  for (const version of versionsOf(DeleteTopicsApi)) {
    await session.createTopic(`doomed-${version}`, [[1]]);
    await remove(
      `valid and unknown, v${version}`,
      [{ name: `doomed-${version}` }, { name: 'absent' }],
      version,
    );
  }
  const topicId = await session.createTopic('reborn');
  await session.produce('reborn', batchOf(['old']));
  await remove('unknown id', [{ topicId: UNKNOWN_TOPIC_ID }]);
  await remove('name and id', [{ name: 'reborn', topicId }]);
  await remove('neither name nor id', [{}]);
  await remove('a name twice', [{ name: 'absent' }, { name: 'absent' }]);
  await remove('illegal name', [{ name: 'a b' }]);
  await remove('by id', [{ topicId }]);
  await session.untilTopic('reborn', isGone);

  await session.createTopic('reborn');
  await session.ask('to a recreated topic', ProduceApi, produceRequest('reborn', batchOf(['new'])));
  await remove('by the old id', [{ topicId }]);
};
