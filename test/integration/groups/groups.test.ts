import { OFFSETS_TOPIC } from '@odradek/metadata';
import {
  ConsumerProtocolSubscription,
  CreateTopicsApi,
  decodeConsumerProtocol,
  DeleteGroupsApi,
  DeleteTopicsApi,
  ErrorCode,
  FindCoordinatorApi,
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  ListGroupsApi,
  OffsetCommitApi,
  OffsetDeleteApi,
  OffsetFetchApi,
} from '@odradek/protocol';
import { Kafka, logLevel } from 'kafkajs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  askCoordinator,
  committedOffsets,
  connectClient,
  coordinatorOf,
  describeGroup,
} from '../../support/groups.ts';
import { RawMember, TOPIC } from './raw-member.ts';

let cluster, admin;

beforeAll(async () => {
  cluster = await startTestCluster({
    topics: [
      { name: TOPIC, partitions: 2 },
      { name: 'events', partitions: 4 },
      { name: 'lagging', partitions: 3 },
    ],
    overrides: {
      'auto.leader.rebalance.enable': false,
      'group.min.session.timeout.ms': 100,
      'offsets.retention.check.interval.ms': 100,
    },
  });
  admin = connectClient(cluster);
});

afterAll(() => admin?.close());

const committed = async (groupId: string, topic = TOPIC) =>
  (await committedOffsets(admin, groupId, topic, [0]))[0];
const stateOf = async (groupId: string) => (await describeGroup(admin, groupId)).groupState;

describe('finding a coordinator', () => {
  it('creates the offsets topic at the first request, and every broker gives the same answer', async () => {
    const ask = ({ id }) => admin.send(id, FindCoordinatorApi, { coordinatorKeys: ['a', 'b'] });
    const [first, ...others] = await Promise.all(cluster.brokers.map(ask));
    expect(first.coordinators).toMatchObject([
      { key: 'a', errorCode: 0 },
      { key: 'b', errorCode: 0 },
    ]);
    expect(others).toEqual([first, first]);
    const [topic] = (await admin.metadata([OFFSETS_TOPIC])).topics;
    expect(topic.isInternal).toBe(true);
    for (const { replicaNodes } of topic.partitions) expect(replicaNodes).toHaveLength(3);
  });

  it('words a success as Kafka does', async () => {
    const ask = (version) =>
      admin.sendToAny(FindCoordinatorApi, { key: 'a', coordinatorKeys: ['a'] }, version);
    for (const version of [1, 2, 3])
      expect(await ask(version)).toMatchObject({ errorCode: 0, errorMessage: 'NONE' });
    expect((await ask(4)).coordinators).toMatchObject([{ errorCode: 0, errorMessage: '' }]);
  });

  it('is needed, since the other brokers refuse the group, in the form that each version has', async () => {
    const groupId = 'elsewhere';
    const other = await admin.connectionTo(((await coordinatorOf(admin, groupId)) % 3) + 1);
    const refusal = { errorCode: ErrorCode.NOT_COORDINATOR };
    const topics = [{ name: TOPIC, partitionIndexes: [0] }];
    expect(await other.send(HeartbeatApi, { groupId })).toMatchObject(refusal);
    expect((await other.send(OffsetFetchApi, { groupId, topics }, 1)).topics[0].partitions).toMatchObject([
      refusal,
    ]);
    expect(await other.send(OffsetFetchApi, { groupId, topics }, 7)).toMatchObject(refusal);
    expect((await other.send(OffsetFetchApi, { groups: [{ groupId, topics }] }, 8)).groups).toMatchObject([
      refusal,
    ]);
  });
});

describe('membership', () => {
  it.each([
    [0, ErrorCode.NONE],
    [3, ErrorCode.NONE],
    [4, ErrorCode.MEMBER_ID_REQUIRED],
    [7, ErrorCode.MEMBER_ID_REQUIRED],
  ])('answers a first JoinGroup of version %i with code %i', async (version, errorCode) => {
    const groupId = `version-${version}`;
    const connection = await admin.connectionTo(await coordinatorOf(admin, groupId));
    const request = { groupId, sessionTimeoutMs: 60_000, protocolType: 'x', protocols: [{ name: 'y' }] };
    const { memberId, ...response } = await connection.send(JoinGroupApi, request, version);
    expect(response).toMatchObject({ errorCode });
    expect(await connection.send(LeaveGroupApi, { groupId, memberId }, 0)).toMatchObject({ errorCode: 0 });
    expect(await connection.send(LeaveGroupApi, { groupId, memberId }, 0)).toMatchObject({
      errorCode: ErrorCode.UNKNOWN_MEMBER_ID,
    });
  });

  it('moves a partition cooperatively, in two generations, while its owner goes on committing', async () => {
    const owner = await new RawMember(cluster, 'cooperative').found();
    const newcomer = new RawMember(cluster, 'cooperative');
    const ownedBy = ({ members }) =>
      members.map(
        ({ metadata }) =>
          decodeConsumerProtocol(ConsumerProtocolSubscription, metadata).ownedPartitions[0].partitions,
      );

    const [revoking] = await Promise.all([owner.rejoin(), newcomer.join()]);
    expect(ownedBy(revoking)).toEqual([[0, 1], []]);
    expect(await Promise.all([newcomer.sync(), owner.sync([owner, [0]])])).toEqual([[], [0]]);
    expect(await owner.commit(3)).toBe(ErrorCode.NONE);

    const [assigning] = await Promise.all([owner.join(), newcomer.rejoin()]);
    expect(ownedBy(assigning)).toEqual([[0], []]);
    expect(await Promise.all([newcomer.sync(), owner.sync([owner, [0]], [newcomer, [1]])])).toEqual([
      [1],
      [0],
    ]);
    expect(owner.generationId).toBe(3);
  });

  it('gives a restarted static member its partitions back, and fences the old process', async () => {
    const before = await new RawMember(cluster, 'static', { groupInstanceId: 'pod-0' }).found();
    const after = new RawMember(cluster, 'static', { groupInstanceId: 'pod-0' });
    expect(await after.join()).toMatchObject({ generationId: before.generationId });
    expect(await after.sync()).toEqual([0, 1]);
    expect(await before.commit(1)).toBe(ErrorCode.FENCED_INSTANCE_ID);
  });

  it('removes a member that falls silent', async () => {
    await new RawMember(cluster, 'silent', { sessionTimeoutMs: 100 }).join();
    await eventually(async () => expect(await stateOf('silent')).toMatch(/Empty|Dead/));
  });

  it('refuses a stale generation, an unknown member and oversized metadata, and changes nothing', async () => {
    const member = await new RawMember(cluster, 'refusals').found();
    await member.commit(1);
    const before = await describeGroup(admin, 'refusals');
    expect(await member.commit(2, { generationIdOrMemberEpoch: 0 })).toBe(ErrorCode.ILLEGAL_GENERATION);
    expect(await member.commit(2, { memberId: 'stranger' })).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await member.commit(2, { committedMetadata: 'x'.repeat(4097) })).toBe(
      ErrorCode.OFFSET_METADATA_TOO_LARGE,
    );
    expect(await member.heartbeat({ groupId: '' })).toBe(ErrorCode.INVALID_GROUP_ID);
    expect(await describeGroup(admin, 'refusals')).toEqual(before);
    expect(await committed('refusals')).toBe(1);
  });
});

describe('offsets', () => {
  it('and their group can be deleted once the members have left', async () => {
    const groupId = 'deleted';
    const member = await new RawMember(cluster, groupId).found();
    const deleteGroup = async () =>
      (await member.send(DeleteGroupsApi, { groupsNames: [groupId] })).results[0].errorCode;
    const deleteOffset = async () => {
      const { topics } = await member.send(OffsetDeleteApi, {
        topics: [{ name: TOPIC, partitions: [{ partitionIndex: 0 }] }],
      });
      return topics[0].partitions[0].errorCode;
    };
    await member.commit(1);
    await member.commit(2, { name: 'events' });
    expect([await deleteOffset(), await deleteGroup()]).toEqual([
      ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC,
      ErrorCode.NON_EMPTY_GROUP,
    ]);

    await member.leave();
    const listed = async (state: string) =>
      (await member.send(ListGroupsApi, { statesFilter: [state] })).groups.map((group) => group.groupId);
    expect(await listed('empty')).toContain(groupId);
    expect(await listed('Stable')).not.toContain(groupId);
    expect(await deleteOffset()).toBe(ErrorCode.NONE);
    expect([await committed(groupId), await committed(groupId, 'events')]).toEqual([-1, 2]);
    expect([await deleteGroup(), await deleteGroup()]).toEqual([
      ErrorCode.NONE,
      ErrorCode.GROUP_ID_NOT_FOUND,
    ]);
    expect(await committed(groupId, 'events')).toBe(-1);
  });

  it('expire, and take their group with them', async () => {
    const connection = await admin.connectionTo(await coordinatorOf(admin, 'expiring'));
    const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, committedOffset: 1 }] }];
    const response = await connection.send(
      OffsetCommitApi,
      { groupId: 'expiring', retentionTimeMs: 50, topics },
      2,
    );
    expect(response.topics[0].partitions).toMatchObject([{ errorCode: ErrorCode.NONE }]);
    await eventually(async () => expect(await stateOf('expiring')).toBe('Dead'));
  });

  it('of a deleted topic do not apply to the next topic of its name', async () => {
    const create = () =>
      admin.sendToAny(CreateTopicsApi, {
        topics: [{ name: 'brief', numPartitions: 1, replicationFactor: 1 }],
        timeoutMs: 30_000,
      });
    await create();
    expect(await new RawMember(cluster, 'orphaned').commit(9, { name: 'brief' })).toBe(ErrorCode.NONE);
    await admin.sendToAny(DeleteTopicsApi, { topics: [{ name: 'brief' }], timeoutMs: 30_000 });
    expect((await create()).topics).toMatchObject([{ errorCode: ErrorCode.NONE }]);
    expect(await committed('orphaned', 'brief')).toBe(-1);
  });

  it('show as lag in the metrics, wherever the partitions are led', async () => {
    const partitions = [0, 1, 2].map((partitionIndex) => ({
      partitionIndex,
      committedOffset: partitionIndex,
    }));
    for (const { partitionIndex } of partitions)
      await admin.produce('lagging', partitionIndex, Array(5).fill({}));
    await askCoordinator(admin, 'slow', OffsetCommitApi, {
      groupId: 'slow',
      topics: [{ name: 'lagging', partitions }],
    });
    const { httpAddress } = cluster.broker(await coordinatorOf(admin, 'slow'));
    await eventually(async () => {
      const metrics = await (await fetch(`http://${httpAddress}/metrics`)).text();
      const samples = metrics.matchAll(
        /^kafka_consumergroup_lag\{consumergroup="slow".*partition="(\d)"\} (\d+)$/gm,
      );
      expect(Array.from(samples, ([, partition, lag]) => `${partition}: ${lag}`)).toEqual([
        '0: 5',
        '1: 4',
        '2: 3',
      ]);
    });
  });
});

describe('when the coordinator goes', () => {
  it.each(['kill', 'stop'])(
    'by a %s, the member keeps its generation, its assignment and its commits',
    async (fault) => {
      const groupId = `survives-${fault}`;
      const member = await new RawMember(cluster, groupId).found();
      await member.commit(7);
      const before = await describeGroup(admin, groupId);
      const coordinator = cluster.broker(await coordinatorOf(admin, groupId));
      onTestFinished(() => coordinator.start().then(() => cluster.waitUntilHealthy()), 120_000);

      await coordinator[fault]();
      await eventually(async () => expect(await member.heartbeat()).toBe(ErrorCode.NONE));
      await eventually(async () => expect(await committed(groupId)).toBe(7));
      expect(await describeGroup(admin, groupId)).toEqual(before);
      await eventually(async () => expect(await member.commit(8)).toBe(ErrorCode.NONE));
    },
  );
});

it('kafkajs consumers share a topic, and one takes over where the other has committed', async () => {
  const kafka = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING });
  const partitions = [0, 1, 2, 3];
  const produce = (round: string) =>
    Promise.all(
      partitions.map((partition) => admin.produce('events', partition, [{ value: Buffer.from(round) }])),
    );
  const start = async () => {
    const consumer = kafka.consumer({ groupId: 'kafkajs', heartbeatInterval: 100, maxWaitTimeInMs: 100 });
    const values: string[] = [];
    onTestFinished(() => consumer.disconnect());
    await consumer.subscribe({ topic: 'events', fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) });
    return { consumer, values };
  };
  const [first, second] = [await start(), await start()];
  await eventually(async () =>
    expect(await describeGroup(admin, 'kafkajs')).toMatchObject({
      groupState: 'Stable',
      members: { length: 2 },
    }),
  );
  await produce('shared');
  await eventually(async () =>
    expect(await committedOffsets(admin, 'kafkajs', 'events', partitions)).toEqual([1, 1, 1, 1]),
  );

  await second.consumer.disconnect();
  await produce('alone');
  await eventually(() =>
    expect(first.values).toEqual(['shared', 'shared', 'alone', 'alone', 'alone', 'alone']),
  );
  expect(second.values).toEqual(['shared', 'shared']);
});
