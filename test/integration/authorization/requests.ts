// For each API, a request and the least that a client needs for it, according to Kafka's documentation.
import type { Connection } from '@odradek/client';
import * as protocol from '@odradek/protocol';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { joiningAsStreams } from '../../support/streams.ts';
import { ANY_ACL, creationOf, errorsIn } from './support.ts';

export interface Row {
  readonly api: protocol.Api;
  readonly needs: readonly string[];
  /** A function first sets the scene, as a super user. The topic t and the group g exist. */
  readonly request: object | ((admin: Connection) => Promise<object>);
  /** What an authorized client gets, if not a success. */
  readonly error?: string;
  /** For an API that leaves out what the client may not see, and gives no error. */
  readonly shows?: (response: never) => boolean;
  /** The first version that can carry the request and its denial. */
  readonly since?: number;
  /** The last version that needs these. */
  readonly until?: number;
}

export const batch = (options = {}) =>
  protocol.buildBatch([{ value: Buffer.from('v'), timestamp: Date.now() }], options);
export const produceTo = (...names: string[]) => ({
  acks: -1,
  timeoutMs: 30_000,
  topicData: names.map((name) => ({ name, partitionData: [{ index: 0, records: batch() }] })),
});
export const offsetsOf = (...names: string[]) =>
  names.map((name) => ({ name, partitions: [{ partitionIndex: 0, committedOffset: 0 }] }));
export const newTopics = (...names: string[]) => ({
  topics: names.map((name) => ({ name, numPartitions: 1, replicationFactor: 1 })),
});
export const FIRST_PARTITION = [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 1 << 20 }];

/** Retries while a coordinator loads or finishes a transaction. */
export function succeed(admin: Connection, api: protocol.Api, body: object) {
  return eventually(async () => {
    const response = await admin.send(api, body);
    expect(errorsIn(response)).toEqual([]);
    return response;
  });
}

export const commit = (admin: Connection, groupId: string, ...topics: string[]) =>
  succeed(admin, protocol.OffsetCommitApi, { groupId, topics: offsetsOf(...topics) });

export async function newProducer(admin: Connection, transactionalId: string) {
  const request = { transactionalId, transactionTimeoutMs: 600_000 };
  const { producerId, producerEpoch } = await succeed(admin, protocol.InitProducerIdApi, request);
  return { transactionalId, producerId, producerEpoch };
}

export const addPartitions = ({ transactionalId, producerId, producerEpoch }, ...names: string[]) => ({
  v3AndBelowTransactionalId: transactionalId,
  v3AndBelowProducerId: producerId,
  v3AndBelowProducerEpoch: producerEpoch,
  v3AndBelowTopics: names.map((name) => ({ name, partitions: [0] })),
  transactions: [
    { transactionalId, producerId, producerEpoch, topics: names.map((name) => ({ name, partitions: [0] })) },
  ],
});

export async function beginTransaction(admin: Connection, transactionalId: string) {
  const producer = await newProducer(admin, transactionalId);
  await succeed(admin, protocol.AddPartitionsToTxnApi, addPartitions(producer, 't'));
  return producer;
}

const withTopic = (name: string, request: object) => async (admin: Connection) => {
  await succeed(admin, protocol.CreateTopicsApi, newTopics(name));
  return request;
};
const withGroup = (groupId: string, request: object) => async (admin: Connection) => {
  await commit(admin, groupId, 't');
  return request;
};
const idOfT = async (admin: Connection) =>
  (await admin.send(protocol.MetadataApi, { topics: [{ name: 't' }] })).topics[0].topicId;
const fetchFromT = async (admin: Connection) => ({
  topics: [{ topic: 't', topicId: await idOfT(admin), partitions: FIRST_PARTITION }],
});
const produceToT = async (admin: Connection, records = batch()) => ({
  ...produceTo(),
  topicData: [{ name: 't', topicId: await idOfT(admin), partitionData: [{ index: 0, records }] }],
});

const { TOPIC, BROKER } = protocol.ConfigResourceType;
const topicConfig = { resources: [{ resourceType: TOPIC, resourceName: 't', configs: [] }] };
const groupConfig = {
  resources: [{ resourceType: protocol.ConfigResourceType.GROUP, resourceName: 'g', configs: [] }],
};
const brokerConfig = { resources: [{ resourceType: BROKER, resourceName: '1', configs: [] }] };
const stranger = { groupId: 'g', memberId: 'm', protocolType: 'consumer', protocolName: 'range' };
const row = (api, needs: string[], request: Row['request'], rest: Partial<Row> = {}): Row => ({
  api,
  needs,
  request,
  ...rest,
});

const DATA_ROWS = [
  row(protocol.ProduceApi, ['Write Topic t'], produceToT),
  row(protocol.FetchApi, ['Read Topic t'], fetchFromT),
  row(protocol.ListOffsetsApi, ['Describe Topic t'], {
    replicaId: -1,
    topics: [{ name: 't', partitions: [{ partitionIndex: 0, timestamp: -1 }] }],
  }),
  row(protocol.OffsetForLeaderEpochApi, ['Describe Topic t'], {
    topics: [{ topic: 't', partitions: [{ partition: 0 }] }],
  }),
  row(protocol.DeleteRecordsApi, ['Delete Topic t'], {
    timeoutMs: 30_000,
    topics: [{ name: 't', partitions: [{ partitionIndex: 0, offset: 0 }] }],
  }),
  row(protocol.DescribeProducersApi, ['Read Topic t'], { topics: [{ name: 't', partitionIndexes: [0] }] }),
  row(protocol.InitProducerIdApi, ['IdempotentWrite Cluster'], { transactionalId: null }),
];

const joiningQueue = { groupId: 'queue', memberId: 'm', subscribedTopicNames: ['t'] };
const alteringJobs = { groupId: 'jobs', topics: [{ topicName: 't', partitions: [{ startOffset: 0 }] }] };
const withJobs = (request: object) => async (admin: Connection) => {
  await succeed(admin, protocol.AlterShareGroupOffsetsApi, alteringJobs);
  return request;
};
const sharingJobs = async (admin: Connection) => ({
  ...(await withJobs({ groupId: 'jobs', memberId: 'm' })(admin)),
  topics: [{ topicId: await idOfT(admin), partitions: [{ partitionIndex: 0 }] }],
});
const joiningFlow = joiningAsStreams('flow', 'm', [{ subtopologyId: '0', sourceTopics: ['t'] }]);
const joiningModern = {
  groupId: 'modern',
  memberId: 'm',
  rebalanceTimeoutMs: 30_000,
  subscribedTopicNames: ['t'],
  topicPartitions: [],
};

const GROUP_ROWS = [
  row(protocol.FindCoordinatorApi, ['Describe Group g'], { key: 'g', coordinatorKeys: ['g'] }),
  row(
    protocol.JoinGroupApi,
    ['Read Group joined'],
    { groupId: 'joined', sessionTimeoutMs: 30_000, protocolType: 'consumer', protocols: [{ name: 'range' }] },
    { error: 'MEMBER_ID_REQUIRED' },
  ),
  row(protocol.SyncGroupApi, ['Read Group g'], stranger, { error: 'UNKNOWN_MEMBER_ID' }),
  row(protocol.HeartbeatApi, ['Read Group g'], stranger, { error: 'UNKNOWN_MEMBER_ID' }),
  row(
    protocol.LeaveGroupApi,
    ['Read Group g'],
    { ...stranger, members: [stranger] },
    { error: 'UNKNOWN_MEMBER_ID' },
  ),
  row(protocol.OffsetCommitApi, ['Read Group g', 'Read Topic t'], async (admin) => ({
    groupId: 'g',
    topics: [{ ...offsetsOf('t')[0], topicId: await idOfT(admin) }],
  })),
  row(protocol.OffsetFetchApi, ['Describe Group g', 'Describe Topic t'], async (admin) => {
    const wanted = {
      groupId: 'g',
      topics: [{ name: 't', topicId: await idOfT(admin), partitionIndexes: [0] }],
    };
    return { ...wanted, groups: [wanted] };
  }),
  row(
    protocol.OffsetDeleteApi,
    ['Delete Group reset', 'Read Topic t'],
    withGroup('reset', { groupId: 'reset', topics: offsetsOf('t') }),
  ),
  row(protocol.ConsumerGroupHeartbeatApi, ['Read Group modern', 'Describe Topic t'], joiningModern),
  row(protocol.ConsumerGroupDescribeApi, ['Describe Group modern', 'Describe Topic t'], async (admin) => {
    await succeed(admin, protocol.ConsumerGroupHeartbeatApi, joiningModern);
    return { groupIds: ['modern'] };
  }),
  row(protocol.ShareGroupHeartbeatApi, ['Read Group queue', 'Describe Topic t'], joiningQueue),
  row(protocol.ShareGroupDescribeApi, ['Describe Group queue', 'Describe Topic t'], async (admin) => {
    await eventually(async () => {
      const { assignment } = await succeed(admin, protocol.ShareGroupHeartbeatApi, joiningQueue);
      expect(assignment.topicPartitions).not.toEqual([]);
    });
    return { groupIds: ['queue'] };
  }),
  row(protocol.ShareFetchApi, ['Read Group jobs', 'Read Topic t'], sharingJobs),
  row(
    protocol.ShareAcknowledgeApi,
    ['Read Group jobs'],
    { groupId: 'jobs', memberId: 'absent', shareSessionEpoch: 1 },
    { error: 'SHARE_SESSION_NOT_FOUND' },
  ),
  row(
    protocol.DescribeShareGroupOffsetsApi,
    ['Describe Group jobs', 'Describe Topic t'],
    withJobs({ groups: [{ groupId: 'jobs', topics: [{ topicName: 't', partitions: [0] }] }] }),
  ),
  row(protocol.AlterShareGroupOffsetsApi, ['Read Group jobs', 'Read Topic t'], alteringJobs),
  row(protocol.DeleteShareGroupOffsetsApi, ['Delete Group jobs', 'Read Topic t'], withJobs(alteringJobs)),
  row(protocol.StreamsGroupHeartbeatApi, ['Read Group flow', 'Describe Topic t'], joiningFlow),
  row(protocol.StreamsGroupDescribeApi, ['Describe Group flow', 'Describe Topic t'], async (admin) => {
    await succeed(admin, protocol.StreamsGroupHeartbeatApi, joiningFlow);
    return { groupIds: ['flow'] };
  }),
  row(protocol.DescribeGroupsApi, ['Describe Group g'], { groups: ['g'] }),
  row(protocol.DeleteGroupsApi, ['Delete Group old'], withGroup('old', { groupsNames: ['old'] })),
  row(protocol.ListGroupsApi, ['Describe Group g'], {}, { shows: ({ groups }) => groups.length > 0 }),
  row(protocol.ListGroupsApi, ['Describe Cluster'], {}, { shows: ({ groups }) => groups.length > 0 }),
];

const abortMarker = { markers: [{ producerId: 1_000_000, topics: [{ name: 't', partitionIndexes: [0] }] }] };

const TRANSACTION_ROWS = [
  row(protocol.WriteTxnMarkersApi, ['Alter Cluster'], abortMarker),
  row(protocol.WriteTxnMarkersApi, ['ClusterAction Cluster'], abortMarker),
  row(
    protocol.FindCoordinatorApi,
    ['Describe TransactionalId x'],
    { keyType: 1, key: 'x', coordinatorKeys: ['x'] },
    { since: 1 },
  ),
  row(protocol.InitProducerIdApi, ['Write TransactionalId x'], {
    transactionalId: 'x',
    transactionTimeoutMs: 60_000,
  }),
  row(
    protocol.AddPartitionsToTxnApi,
    ['Write TransactionalId add', 'Write Topic t'],
    async (admin) => addPartitions(await newProducer(admin, 'add'), 't'),
    { until: 3 },
  ),
  row(
    protocol.AddPartitionsToTxnApi,
    ['ClusterAction Cluster'],
    async (admin) => addPartitions(await newProducer(admin, 'vouch'), 't'),
    { since: 4 },
  ),
  row(
    protocol.ProduceApi,
    ['Write TransactionalId send', 'Write Topic t'],
    async (admin) => {
      const producer = await beginTransaction(admin, 'send');
      const records = batch({ ...producer, baseSequence: 0, isTransactional: true });
      return { ...(await produceToT(admin, records)), ...producer };
    },
    { since: 3 },
  ),
  row(protocol.AddOffsetsToTxnApi, ['Write TransactionalId group', 'Read Group g'], async (admin) => ({
    ...(await newProducer(admin, 'group')),
    groupId: 'g',
  })),
  row(
    protocol.TxnOffsetCommitApi,
    ['Write TransactionalId offsets', 'Read Group g', 'Read Topic t'],
    async (admin) => {
      const topics = [{ ...offsetsOf('t')[0], topicId: await idOfT(admin) }];
      const request = { ...(await newProducer(admin, 'offsets')), groupId: 'g', topics };
      await succeed(admin, protocol.AddOffsetsToTxnApi, request);
      return request;
    },
  ),
  row(protocol.EndTxnApi, ['Write TransactionalId end'], (admin) => beginTransaction(admin, 'end')),
  row(protocol.DescribeTransactionsApi, ['Describe TransactionalId x'], { transactionalIds: ['x'] }),
  row(
    protocol.ListTransactionsApi,
    ['Describe TransactionalId x'],
    {},
    { shows: ({ transactionStates }) => transactionStates.length > 0 },
  ),
];

const ADMIN_ROWS = [
  row(protocol.MetadataApi, ['Describe Topic t'], { topics: [{ name: 't' }] }),
  row(
    protocol.MetadataApi,
    ['Describe Topic t'],
    { topics: null },
    { shows: ({ topics }) => topics.length > 0, since: 1 },
  ),
  row(protocol.MetadataApi, ['Describe Topic auto', 'Create Topic auto'], {
    topics: [{ name: 'auto' }],
    allowAutoTopicCreation: true,
  }),
  row(
    protocol.DescribeClusterApi,
    ['Describe Cluster'],
    { includeClusterAuthorizedOperations: true },
    { shows: ({ clusterAuthorizedOperations }) => clusterAuthorizedOperations > 0 },
  ),
  row(protocol.DescribeTopicPartitionsApi, ['Describe Topic t'], { topics: [{ name: 't' }] }),
  row(
    protocol.DescribeTopicPartitionsApi,
    ['Describe Topic t'],
    {},
    { shows: ({ topics }) => topics.length > 0 },
  ),
  row(protocol.ListConfigResourcesApi, ['DescribeConfigs Cluster'], {}),
  row(protocol.UpdateFeaturesApi, ['Alter Cluster'], {}),
  row(protocol.CreateTopicsApi, ['Create Topic new'], newTopics('new')),
  row(
    protocol.DeleteTopicsApi,
    ['Delete Topic old'],
    withTopic('old', { topicNames: ['old'], topics: [{ name: 'old' }] }),
  ),
  row(
    protocol.CreatePartitionsApi,
    ['Alter Topic wide'],
    withTopic('wide', { topics: [{ name: 'wide', count: 2, assignments: null }] }),
  ),
  row(protocol.DescribeConfigsApi, ['DescribeConfigs Topic t'], topicConfig),
  row(protocol.DescribeConfigsApi, ['DescribeConfigs Group g'], groupConfig),
  row(protocol.DescribeConfigsApi, ['DescribeConfigs Cluster'], brokerConfig),
  ...[protocol.AlterConfigsApi, protocol.IncrementalAlterConfigsApi].flatMap((api) => [
    row(api, ['AlterConfigs Topic t'], topicConfig),
    row(api, ['AlterConfigs Group g'], groupConfig),
    row(api, ['AlterConfigs Cluster'], brokerConfig),
  ]),
  row(
    protocol.ElectLeadersApi,
    ['Alter Cluster'],
    { topicPartitions: [{ topic: 't', partitions: [0] }] },
    { error: 'ELECTION_NOT_NEEDED' },
  ),
  row(protocol.AlterPartitionReassignmentsApi, ['Alter Cluster'], {
    topics: [{ name: 't', partitions: [{ partitionIndex: 0, replicas: [1] }] }],
  }),
  row(protocol.ListPartitionReassignmentsApi, ['Describe Cluster'], { topics: null }),
  row(protocol.DescribeDamageApi, ['Describe Cluster'], {}),
  row(protocol.AcceptLossApi, ['Alter Cluster'], { topic: 't', partition: 0 }),
  row(protocol.DescribeLogDirsApi, ['Describe Cluster'], { topics: null }, { since: 3 }),
  row(
    protocol.AlterReplicaLogDirsApi,
    ['Alter Cluster'],
    { dirs: [{ path: '/none', topics: [{ name: 't', partitions: [0] }] }] },
    { error: 'LOG_DIR_NOT_FOUND' },
  ),
];

const SECURITY_ROWS = [
  row(protocol.DescribeClientQuotasApi, ['DescribeConfigs Cluster'], {}),
  row(protocol.AlterClientQuotasApi, ['AlterConfigs Cluster'], {
    entries: [{ entity: [{ entityType: 'user', entityName: 'carol' }], ops: [] }],
  }),
  row(protocol.DescribeAclsApi, ['Describe Cluster'], ANY_ACL),
  row(protocol.CreateAclsApi, ['Alter Cluster'], { creations: [creationOf('carol', 'Read Topic t')] }),
  row(protocol.DeleteAclsApi, ['Alter Cluster'], {
    filters: [{ ...ANY_ACL, principalFilter: 'User:carol' }],
  }),
  row(protocol.DescribeUserScramCredentialsApi, ['Describe Cluster'], { users: null }),
  row(protocol.AlterUserScramCredentialsApi, ['Alter Cluster'], {
    upsertions: [
      {
        name: 'carol',
        mechanism: 1,
        iterations: 4096,
        salt: Buffer.alloc(16, 1),
        saltedPassword: Buffer.alloc(32, 1),
      },
    ],
  }),
];

export const ROWS: readonly Row[] = [
  ...DATA_ROWS,
  ...GROUP_ROWS,
  ...TRANSACTION_ROWS,
  ...ADMIN_ROWS,
  ...SECURITY_ROWS,
];

/** These come before authentication, and no ACL bears on them. */
export const OPEN_APIS = [protocol.ApiVersionsApi, protocol.SaslHandshakeApi, protocol.SaslAuthenticateApi];
