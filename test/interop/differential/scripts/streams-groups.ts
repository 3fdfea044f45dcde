import {
  ConfigResourceType,
  ConsumerGroupHeartbeatApi,
  DeleteGroupsApi,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
  JoinGroupApi,
  OffsetCommitApi,
  OffsetDeleteApi,
  OffsetFetchApi,
  ShareGroupHeartbeatApi,
  StreamsGroupDescribeApi,
  StreamsGroupHeartbeatApi,
} from '@odradek/protocol';
import { holding, joiningAsStreams, wordCountTopology } from '../../../support/streams.ts';
import {
  askAsConsumers,
  configuring,
  joiningAsClassic,
  joiningAsConsumer,
  listing,
} from '../group-requests.ts';
import type { Script, Session } from '../session.ts';

const AT_ONCE = { 'streams.assignment.interval.ms': '0', 'streams.initial.rebalance.delay.ms': '0' };

const tasks = (subtopologyId: string, ...partitions: number[]) => ({ subtopologyId, partitions });

/** The endpoints' epoch is a counter in Kafka, and a hash here. Clients only give it back. */
const view = ({ endpointInformationEpoch, ...reply }) => ({
  ...reply,
  hasEndpointEpoch: endpointInformationEpoch > 0,
});

/** A group that is assigned at once, and a topic of the same name with two partitions. */
async function setUp(session: Session, groupId: string, configs = {}) {
  await session.send(IncrementalAlterConfigsApi, configuring(groupId, { ...AT_ONCE, ...configs }));
  await session.createTopic(groupId, [[1], [1]]);
  const ask = (label: string, request: object, options = {}) =>
    session.ask(label, StreamsGroupHeartbeatApi, { groupId, ...request }, { view, ...options });
  return {
    ask,
    beat: (label: string, memberId: string, memberEpoch: number, fields = {}) =>
      ask(label, { memberId, memberEpoch, ...fields }),
    describe: (label: string) => session.ask(label, StreamsGroupDescribeApi, { groupIds: [groupId] }),
    /** Waits until the coordinator knows of them. */
    async untilCreated(partitionCount: number, ...names: string[]) {
      for (const name of names)
        await session.untilTopic(name, ({ partitions }) => partitions.length === partitionCount);
      await session.settle();
    },
  };
}

export const streamsGroups: Script = async (session) => {
  const groupId = 'tally';
  const { ask, beat, describe, untilCreated } = await setUp(session, groupId, {
    'streams.num.standby.replicas': '1',
  });
  const join = (label: string, memberId: string) =>
    ask(label, joiningAsStreams(groupId, memberId, wordCountTopology(groupId)));
  const committing = (
    memberId: string,
    generationIdOrMemberEpoch: number,
    name: string,
    partitionIndex: number,
  ) => ({
    groupId,
    memberId,
    generationIdOrMemberEpoch,
    topics: [{ name, partitions: [{ partitionIndex, committedOffset: 5 }] }],
  });

  await session.send(OffsetCommitApi, committing('', -1, groupId, 1));
  await join('the first joins a group with offsets', 'a');
  await describe('not ready');
  await listing(session, 'a streams group', groupId, { typesFilter: ['Streams'] });
  await untilCreated(2, 'tally-repartition', 'tally-changelog');
  const resources = [
    {
      resourceType: ConfigResourceType.TOPIC,
      resourceName: 'tally-changelog',
      configurationKeys: ['cleanup.policy'],
    },
  ];
  await session.ask('a changelog', DescribeConfigsApi, { resources });
  await beat('the topics are there', 'a', 2);
  const all = [tasks('0', 0, 1), tasks('1', 0, 1)];
  const taskOffsets = [{ subtopologyId: '1', partition: 0, offset: 7 }];
  await session.askInEachVersion('it confirms', StreamsGroupHeartbeatApi, {
    groupId,
    memberId: 'a',
    memberEpoch: 3,
    ...holding(all),
    taskOffsets,
  });
  await beat('a task that does not exist', 'a', 3, holding([tasks('0', 2)]));
  await beat('a subtopology that does not exist', 'a', 3, holding([], [tasks('9', 0)]));
  await session.askInEachVersion('by a stream thread', OffsetCommitApi, committing('a', 3, groupId, 0));

  await join('the second joins', 'b');
  await beat('the first must revoke', 'a', 3);
  await beat('it still holds all', 'a', 3, holding(all));
  await session.askInEachVersion('reconciling', StreamsGroupDescribeApi, {
    groupIds: [groupId],
    includeAuthorizedOperations: true,
    includeTopologyDescription: true,
  });
  const kept = holding([tasks('0', 0), tasks('1', 0)], [tasks('1', 1)]);
  await beat('the first has revoked', 'a', 3, kept);
  await beat('the last epoch, holding its own', 'a', 3, kept);
  await beat('the last epoch, holding more', 'a', 3, holding(all));
  await beat('a later epoch', 'a', 9, kept);
  await beat('an unknown member', 'c', 4);
  await beat('the second gets its share', 'b', 4);
  await describe('stable');

  await session.ask(
    'an older epoch, a task held since',
    OffsetCommitApi,
    committing('a', 3, 'tally-repartition', 0),
  );
  await session.ask('an older epoch, a task lost', OffsetCommitApi, committing('a', 3, groupId, 1));
  await session.ask('an older epoch, no input', OffsetCommitApi, committing('a', 3, 'tally-changelog', 0));
  await session.ask('a later epoch', OffsetCommitApi, committing('a', 5, groupId, 0));
  for (const memberEpoch of [3, 4])
    await session.ask(`by a stream thread at ${memberEpoch}`, OffsetFetchApi, {
      groups: [{ groupId, memberId: 'a', memberEpoch, topics: null }],
    });
  await askAsConsumers(session, 'a streams group', groupId, groupId, 'a');
  await session.ask('of no input', OffsetDeleteApi, committing('', -1, 'tally-changelog', 0));
  await session.ask('a streams group', JoinGroupApi, joiningAsClassic(groupId));
  await session.ask('a streams group', ShareGroupHeartbeatApi, {
    groupId,
    memberId: 'q',
    subscribedTopicNames: [groupId],
  });
  await session.ask('a streams group with members', DeleteGroupsApi, { groupsNames: [groupId] });

  await beat('the second leaves, and ends all', 'b', -1, { shutdownApplication: true });
  await beat('the standby takes over', 'a', 4, kept);
  await beat('the first leaves', 'a', -1);
  await describe('empty');
  await join('a later run', 'c');
  await beat('it leaves', 'c', -1);
  await askAsConsumers(session, 'an empty streams group', groupId, groupId, 'a');
  await session.ask(
    'joining an empty streams group',
    ConsumerGroupHeartbeatApi,
    joiningAsConsumer(groupId, groupId),
  );
  await session.ask('an empty streams group', JoinGroupApi, joiningAsClassic(groupId));
};

export const streamsTopologies: Script = async (session) => {
  const groupId = 'plans';
  const { ask, beat, describe, untilCreated } = await setUp(session, groupId);
  await session.createTopic('plans-wide', [[1], [1], [1]]);
  const reading = (fields = {}) => [{ subtopologyId: '0', sourceTopics: [groupId], ...fields }];
  const join = (label: string, subtopologies: object[], fields = {}) =>
    ask(label, joiningAsStreams(groupId, 'a', subtopologies, fields));

  const invalidFields = {
    'no group id': { groupId: '' },
    'no member id': { memberId: '' },
    'a blank instance id': { instanceId: ' ' },
    'no rebalance timeout': { rebalanceTimeoutMs: -1 },
    'no topology': { topology: null },
    'no list of tasks': { standbyTasks: null },
    'holding a task': holding([tasks('0', 0)]),
    'a topology after the join': { memberEpoch: 1 },
    'an epoch too low': { memberEpoch: -3, topology: null },
    'a restart with no instance id': { memberEpoch: -2, topology: null },
    'two lists of tasks': { memberEpoch: 1, topology: null, warmupTasks: null },
    'an unknown group': { memberEpoch: 1, topology: null },
    'leaving an unknown group': { memberEpoch: -1, topology: null },
  };
  for (const [label, fields] of Object.entries(invalidFields)) await join(label, reading(), fields);
  const invalidSubtopologies = {
    'a regular expression': { sourceTopicRegex: ['plans.*'] },
    'an internal topic': { sourceTopics: ['__consumer_offsets'] },
    'an illegal name': { stateChangelogTopics: [{ name: 'a store' }] },
    'a changelog with a size': { stateChangelogTopics: [{ name: 'plans-store', partitions: 2 }] },
    'no input': { sourceTopics: [] },
    'a topic that nobody writes': { repartitionSourceTopics: [{ name: 'plans-loop' }] },
    'a loop': {
      sourceTopics: [],
      repartitionSourceTopics: [{ name: 'plans-loop' }],
      repartitionSinkTopics: ['plans-loop'],
    },
  };
  for (const [label, fields] of Object.entries(invalidSubtopologies)) await join(label, reading(fields));
  await describe('refused so far');

  const copartitionGroups = [{ sourceTopics: [0], repartitionSourceTopics: [0] }];
  const joined = (topic: object) => [
    ...reading({ repartitionSinkTopics: ['plans-joined'] }),
    {
      subtopologyId: '1',
      sourceTopics: ['plans-wide'],
      repartitionSourceTopics: [{ name: 'plans-joined', ...topic }],
      copartitionGroups,
    },
  ];
  const alone = async (label: string, subtopologies: object[], goOn = async () => {}) => {
    await join(label, subtopologies);
    await goOn();
    await describe(label);
    await beat(`${label}, leaving`, 'a', -1);
    await session.ask(label, DeleteGroupsApi, { groupsNames: [groupId] });
  };
  await alone('a missing source', reading({ sourceTopics: ['plans-absent'] }));
  await alone(
    'a join of two sizes',
    reading({ sourceTopics: [groupId, 'plans-wide'], copartitionGroups: [{ sourceTopics: [0, 1] }] }),
  );
  await alone('a changelog of another size', reading({ stateChangelogTopics: [{ name: 'plans-wide' }] }));
  await alone(
    'too many replicas',
    reading({ stateChangelogTopics: [{ name: 'plans-safe', replicationFactor: 9 }] }),
  );
  await alone('a fixed size that does not fit', joined({ partitions: 2 }));
  await alone('a size that gives way', joined({ replicationFactor: 1 }), async () => {
    await untilCreated(3, 'plans-joined');
    await beat('it fits', 'a', 2);
  });
  await alone('two sizes, not joined', reading({ sourceTopics: [groupId, 'plans-wide'] }), async () => {
    await join('another topology', reading());
    await join('a later topology', [], { topology: { epoch: 1, subtopologies: reading() } });
  });
  await join('a second epoch', [], { topology: { epoch: 1, subtopologies: reading() } });
  await join('an earlier topology', reading({ sourceTopics: ['plans-wide'] }));
  await beat('leaving at last', 'a', -1);
};

export const streamsMembers: Script = async (session) => {
  const groupId = 'posts';
  const { ask, beat, describe } = await setUp(session, groupId, {
    'streams.rack.aware.assignment.tags': 'zone',
  });
  const subtopologies = [{ subtopologyId: '0', sourceTopics: [groupId] }];
  const joining = (memberId: string, fields = {}) =>
    joiningAsStreams(groupId, memberId, subtopologies, { instanceId: 'i', processId: 'p', ...fields });
  const userEndpoint = { host: 'posts.example', port: 50_000 };

  await ask('without a tag, v0', joining('a'), { version: 0 });
  await beat('without a tag', 'a', 2, { instanceId: 'i' });
  await beat('with a tag and an endpoint', 'a', 2, {
    instanceId: 'i',
    userEndpoint,
    clientTags: [{ key: 'zone', value: 'a' }],
  });
  const { endpointInformationEpoch } = await beat('unaware of the endpoints', 'a', 3);
  await beat('aware of the endpoints', 'a', 3, { endpointInformationEpoch });
  await ask('an instance that has not left', joining('b'));
  await beat('the instance of another', 'b', 3, { instanceId: 'i' });
  await beat('an unknown instance', 'a', 3, { instanceId: 'j' });
  await beat('leaving to return', 'a', -2, { instanceId: 'i' });
  await describe('awaiting its return');
  await ask('its successor', joining('b', { userEndpoint }));
  await describe('returned');
  await beat('leaving for good', 'b', -1, { instanceId: 'i' });

  const alter = (label: string, configs: Record<string, string>) =>
    session.ask(label, IncrementalAlterConfigsApi, configuring(groupId, configs));
  await alter('too many standbys', { 'streams.num.standby.replicas': '3' });
  await alter('a negative delay', { 'streams.initial.rebalance.delay.ms': '-1' });
  await alter('an unknown task assignor', { 'streams.assignor.name': 'range' });
  await alter('a tag twice', { 'streams.rack.aware.assignment.tags': 'zone,zone' });
  await alter('for streams', {
    'streams.assignor.name': 'sticky',
    'streams.initial.rebalance.delay.ms': '600000',
  });
  await session.settle();
  const configurationKeys = ['assignor.name', 'num.standby.replicas', 'rack.aware.assignment.tags'].map(
    (name) => `streams.${name}`,
  );
  const resources = [groupId, 'posts-untouched'].map((resourceName) => ({
    resourceType: ConfigResourceType.GROUP,
    resourceName,
    configurationKeys,
  }));
  await session.ask('for streams', DescribeConfigsApi, { resources, includeSynonyms: true });
  await ask('before the first assignment', joining('c'), {
    view: ({ memberEpoch, status, activeTasks }) => ({ memberEpoch, status, activeTasks }),
  });
  await describe('gathering');
  await session.send(StreamsGroupHeartbeatApi, { groupId, memberId: 'c', memberEpoch: -1 });
};
