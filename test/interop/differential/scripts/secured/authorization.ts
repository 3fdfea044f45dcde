import * as protocol from '@odradek/protocol';
import { acl, aclFilter, Operation, Pattern, Permission, replaceAcls, Resource } from '../../acl-requests.ts';
import { joiningAsStreams } from '../../../../support/streams.ts';
import { type AskOptions, batchOf, produceRequest, type Script, type Session } from '../../session.ts';
import { addingPartitions, committingOffset, writing } from '../../transactional-producer.ts';

const ConfigResource = { TOPIC: 2, BROKER: 4 };
const GUEST = { user: 'guest' } as const;
const groupId = 'guarded';
const timeoutMs = 30_000;
/** Of no real producer, so that a request that is let through changes nothing. */
const identity = { transactionalId: 'guarded', producerId: 999_999, producerEpoch: 0 };

type Ask = <A extends protocol.Api>(
  api: A,
  body: protocol.RequestInput<A>,
  options?: AskOptions<A>,
) => unknown;

const on = (resourceType: number, operation: number, name = '*') => acl(name, { resourceType, operation });

/** What the guest is granted, in turn. None of it lets a topic be changed. */
const GRANTS = {
  'no rights': [],
  'may describe': [
    on(Resource.TOPIC, Operation.DESCRIBE),
    on(Resource.GROUP, Operation.DESCRIBE),
    on(Resource.TRANSACTIONAL_ID, Operation.DESCRIBE),
    on(Resource.CLUSTER, Operation.DESCRIBE, 'kafka-cluster'),
  ],
  'owns the group and the transactional id': [
    on(Resource.GROUP, Operation.ALL),
    on(Resource.TRANSACTIONAL_ID, Operation.ALL),
  ],
  'may read by prefix': [
    acl('guard', { resourcePatternType: Pattern.PREFIXED }),
    acl('guard', { resourcePatternType: Pattern.PREFIXED, operation: Operation.DESCRIBE_CONFIGS }),
  ],
  'denied what it is allowed': [
    on(Resource.TOPIC, Operation.ALL),
    acl('guard', {
      resourcePatternType: Pattern.PREFIXED,
      operation: Operation.ALL,
      permissionType: Permission.DENY,
    }),
  ],
};

async function askAboutTopic(ask: Ask, name: string) {
  const partitions = [{ partitionIndex: 0 }];
  const byNumber = [{ topic: name, partitions: [0] }];
  const resources = [{ resourceType: ConfigResource.TOPIC, resourceName: name }];
  await ask(protocol.MetadataApi, {
    topics: [{ name }],
    allowAutoTopicCreation: true,
    includeTopicAuthorizedOperations: true,
  });
  await ask(protocol.DescribeTopicPartitionsApi, { topics: [{ name }] });
  await ask(protocol.ProduceApi, produceRequest(name, batchOf(['a'])));
  await ask(protocol.FetchApi, { topics: [{ topic: name, partitions: [{ partitionMaxBytes: 1000 }] }] });
  await ask(protocol.ListOffsetsApi, { replicaId: -1, topics: [{ name, partitions: [{ timestamp: -1 }] }] });
  await ask(protocol.OffsetForLeaderEpochApi, { replicaId: -1, topics: [{ topic: name, partitions: [{}] }] });
  await ask(protocol.DescribeProducersApi, { topics: [{ name, partitionIndexes: [0] }] });
  await ask(protocol.DeleteRecordsApi, { topics: [{ name, partitions }] });
  await ask(protocol.CreateTopicsApi, {
    topics: [{ name, numPartitions: 1, replicationFactor: 1 }],
    timeoutMs,
  });
  await ask(protocol.CreatePartitionsApi, { topics: [{ name, count: 2, assignments: null }], timeoutMs });
  await ask(protocol.DeleteTopicsApi, { topicNames: [name], timeoutMs }, { version: 5 });
  await ask(protocol.DescribeConfigsApi, {
    resources: [{ ...resources[0], configurationKeys: ['cleanup.policy'] }],
  });
  await ask(protocol.AlterConfigsApi, { resources });
  await ask(protocol.IncrementalAlterConfigsApi, { resources });
  await ask(protocol.ElectLeadersApi, { topicPartitions: byNumber });
  await ask(protocol.AlterPartitionReassignmentsApi, { topics: [{ name, partitions }] });
  await ask(protocol.AlterReplicaLogDirsApi, {
    dirs: [{ path: '/nowhere', topics: [{ name, partitions: [0] }] }],
  });
  await ask(protocol.OffsetCommitApi, { groupId, topics: [{ name, partitions }] });
  await ask(protocol.OffsetFetchApi, { groups: [{ groupId, topics: [{ name, partitionIndexes: [0] }] }] });
  await ask(protocol.OffsetDeleteApi, { groupId, topics: [{ name, partitions }] });
  await ask(protocol.AddPartitionsToTxnApi, addingPartitions(identity, { [name]: [0] }));
  await ask(protocol.TxnOffsetCommitApi, committingOffset(identity, groupId, name));
}

async function askAboutTheRest(ask: Ask, topicId: string) {
  const member = { groupId, memberId: 'stranger', generationId: 1 };
  const broker = [{ resourceType: ConfigResource.BROKER, resourceName: '1' }];
  await ask(protocol.MetadataApi, { topics: [{ topicId, name: null }] });
  await ask(protocol.DeleteTopicsApi, { topics: [{ topicId }], timeoutMs });
  await ask(protocol.FetchApi, { topics: [{ topicId, partitions: [{}] }] }, { version: 13 });
  await ask(protocol.ProduceApi, writing(identity, 'guarded', 0));
  await ask(protocol.FindCoordinatorApi, { coordinatorKeys: [groupId] });
  await ask(protocol.JoinGroupApi, { groupId, sessionTimeoutMs: 1, protocolType: 'consumer' });
  await ask(protocol.SyncGroupApi, { ...member, protocolType: 'consumer', protocolName: 'range' });
  await ask(protocol.HeartbeatApi, member);
  await ask(protocol.LeaveGroupApi, { groupId, members: [member] });
  await ask(protocol.OffsetFetchApi, { groups: [{ groupId, topics: null }] });
  await ask(protocol.DescribeGroupsApi, { groups: [groupId], includeAuthorizedOperations: true });
  await ask(protocol.ConsumerGroupHeartbeatApi, {
    ...member,
    memberEpoch: 1,
    subscribedTopicNames: ['guarded'],
  });
  await ask(protocol.ConsumerGroupDescribeApi, { groupIds: [groupId] });
  await ask(protocol.ShareGroupHeartbeatApi, {
    ...member,
    memberEpoch: 1,
    subscribedTopicNames: ['guarded'],
  });
  await ask(protocol.ShareGroupDescribeApi, { groupIds: [groupId] });
  const sharing = { ...member, shareSessionEpoch: 1 };
  await ask(protocol.ShareFetchApi, sharing);
  await ask(protocol.ShareAcknowledgeApi, sharing);
  const shared = [{ topicName: 'guarded', partitions: [] }];
  await ask(protocol.DescribeShareGroupOffsetsApi, { groups: [{ groupId, topics: null }] });
  await ask(protocol.AlterShareGroupOffsetsApi, { groupId, topics: shared });
  await ask(protocol.DeleteShareGroupOffsetsApi, { groupId, topics: shared });
  await ask(
    protocol.StreamsGroupHeartbeatApi,
    joiningAsStreams(groupId, 'stranger', [{ subtopologyId: '0', sourceTopics: ['guarded'] }], {
      rebalanceTimeoutMs: -1,
    }),
  );
  await ask(protocol.StreamsGroupDescribeApi, { groupIds: [groupId] });
  await ask(protocol.ListGroupsApi, {});
  await ask(protocol.DeleteGroupsApi, { groupsNames: ['absent'] });
  await ask(protocol.InitProducerIdApi, { transactionalId: identity.transactionalId });
  await ask(protocol.AddOffsetsToTxnApi, { ...identity, groupId });
  await ask(protocol.EndTxnApi, identity);
  await ask(protocol.AddPartitionsToTxnApi, addingPartitions(identity, { guarded: [0] }), { version: 5 });
  await ask(
    protocol.TxnOffsetCommitApi,
    { ...identity, groupId, topics: [{ topicId, partitions: [{}] }] },
    { version: 6 },
  );
  await ask(protocol.DescribeTransactionsApi, { transactionalIds: [identity.transactionalId] });
  await ask(protocol.ListTransactionsApi, {});
  await ask(protocol.DescribeClusterApi, { includeClusterAuthorizedOperations: true });
  await ask(protocol.DescribeConfigsApi, { resources: [{ ...broker[0], configurationKeys: ['broker.id'] }] });
  await ask(protocol.IncrementalAlterConfigsApi, { resources: broker });
  await ask(protocol.DescribeLogDirsApi, { topics: [] }, { view: ({ errorCode }) => ({ errorCode }) });
  await ask(protocol.ListPartitionReassignmentsApi, {});
  await ask(protocol.ListConfigResourcesApi, { resourceTypes: [ConfigResource.BROKER] });
  await ask(protocol.UpdateFeaturesApi, { validateOnly: true });
  await ask(protocol.WriteTxnMarkersApi, {
    markers: [{ ...identity, topics: [{ name: 'guarded', partitionIndexes: [0] }] }],
  });
  await ask(protocol.DescribeClientQuotasApi, {});
  await ask(protocol.AlterClientQuotasApi, {
    entries: [{ entity: [{ entityType: 'user', entityName: 'nobody' }], ops: [] }],
  });
  await ask(protocol.DescribeAclsApi, aclFilter({ resourceNameFilter: 'absent' }));
  await ask(protocol.CreateAclsApi, { creations: [acl('mine')] });
  await ask(protocol.DeleteAclsApi, { filters: [aclFilter()] });
  await ask(protocol.DescribeUserScramCredentialsApi, { users: [{ name: 'nobody' }] });
  await ask(protocol.AlterUserScramCredentialsApi, { deletions: [{ name: 'nobody', mechanism: 1 }] });
}

const asGuest =
  (session: Session, label: string): Ask =>
  (api, body, options) =>
    session.ask(label, api, body, { ...GUEST, ...options });

export const authorization: Script = async (session) => {
  const topicId = await session.createTopic('guarded', [[1]]);
  await session.send(protocol.OffsetCommitApi, committingOffset(identity, groupId, 'guarded'));

  for (const [label, grants] of Object.entries(GRANTS)) {
    await replaceAcls(session, grants);
    await askAboutTopic(asGuest(session, `${label}, topic`), 'guarded');
    await askAboutTopic(asGuest(session, `${label}, unknown topic`), 'guarded-absent');
    await askAboutTheRest(asGuest(session, label), topicId);

    const ask = asGuest(session, `${label}, more`);
    const view = ({ topics }) => ({ topics: topics.map(({ name }) => name).sort() });
    await ask(protocol.MetadataApi, { topics: null }, { view });
    await ask(protocol.DescribeTopicPartitionsApi, {}, { view });
    await ask(protocol.InitProducerIdApi, { transactionalId: null });
    await ask(protocol.FindCoordinatorApi, { keyType: 1, coordinatorKeys: [identity.transactionalId] });
  }
};
