import { ConsumerGroupHeartbeatApi, ErrorCode, OffsetCommitApi } from '@odradek/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { askCoordinator, connectClient, coordinatorOf } from '../../support/groups.ts';
import { useCommandLine } from '../admin-cli/support.ts';

const { cluster, succeed, output, json, fail } = useCommandLine({
  topics: [{ name: 'orders', partitions: 4 }],
  zookeeper: 'embedded',
});

test("a consumer group keeps its config, and a hand-over that is under way, through its coordinator's death", async () => {
  const groupId = 'billing';
  const client = connectClient(cluster());
  onTestFinished(() => client.close());
  const beat = (memberId: string, memberEpoch: number, fields = {}) =>
    eventually(async () => {
      const reply = await askCoordinator(client, groupId, ConsumerGroupHeartbeatApi, {
        groupId,
        memberId,
        memberEpoch,
        ...fields,
      });
      expect(reply.errorCode).toBe(ErrorCode.NONE);
      return reply;
    });
  // A full request always gets the assignment, also when it is a retry.
  const full = (topicPartitions) => ({
    rebalanceTimeoutMs: 300_000,
    subscribedTopicNames: ['orders'],
    topicPartitions,
  });
  const partitionsIn = ({ assignment }) => assignment.topicPartitions.flatMap(({ partitions }) => partitions);

  await fail(
    `configs --alter --group ${groupId} --add-config consumer.heartbeat.interval.ms=1`,
    1,
    'at least 10',
  );
  await succeed(
    `configs --alter --group ${groupId} --add-config consumer.heartbeat.interval.ms=1234,consumer.session.timeout.ms=60000`,
  );
  const first = await beat('a', 0, full([]));
  expect(partitionsIn(first)).toEqual([0, 1, 2, 3]);
  expect(partitionsIn(await beat('b', 0, full([])))).toEqual([]);
  const revoking = await beat('a', 2, full(first.assignment.topicPartitions));
  expect(partitionsIn(revoking)).toEqual([0, 1]);
  const described = await output(`groups --describe --group ${groupId}`);
  expect(described).toContain('is Reconciling, with 2 members');
  expect(described.match(/awaits \w+/g)).toEqual(['awaits a']);

  const coordinator = cluster().broker(await coordinatorOf(client, groupId));
  await coordinator.kill();
  expect(partitionsIn(await beat('b', 3, full([])))).toEqual([]);
  expect(await beat('a', 2, full(revoking.assignment.topicPartitions))).toMatchObject({
    memberEpoch: 3,
    heartbeatIntervalMs: 1234,
  });
  expect(partitionsIn(await beat('b', 3, full([])))).toEqual([2, 3]);
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 3, committedOffset: 0 }] }];
  const late = await askCoordinator(client, groupId, OffsetCommitApi, {
    groupId,
    memberId: 'a',
    generationIdOrMemberEpoch: 2,
    topics,
  });
  expect(late.topics[0].partitions[0].errorCode).toBe(ErrorCode.STALE_MEMBER_EPOCH);

  await coordinator.start();
  await cluster().waitUntilHealthy();
  expect(await json('groups --list --type consumer')).toMatchObject([
    { group: groupId, type: 'consumer', state: 'Stable' },
  ]);
  expect(await json('configs --describe --entity-type groups')).toMatchObject([
    { name: groupId, configs: [{ value: '1234' }, { value: '60000' }] },
  ]);
});
