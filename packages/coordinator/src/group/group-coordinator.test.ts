import { OFFSETS_TOPIC } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { ELECTION_WAIT_MS, partitionFor } from '../runtime/coordinator-locator.ts';
import { GROWTH_DELAY_MS } from '../runtime/internal-topic.ts';
import { planReplicaGrowth } from '../runtime/replica-growth.ts';
import { broker, GROUP, Harness, partitionState, topicImage } from '../test-support/harness.ts';

const offsetsOn = (...replicas: number[][]) => ({
  ...topicImage(OFFSETS_TOPIC, 0),
  partitions: replicas.map((ids, partition) => partitionState(partition, ids)),
});
const brokers = (...ids: number[]) => ids.map((id) => broker(id));

describe('finding the coordinator', () => {
  // Java gives these the hash codes 99162322, -970371369 and Integer.MIN_VALUE.
  it.each([
    ['hello', 22],
    [OFFSETS_TOPIC, 19],
    ['polygenelubricants', 0],
  ])('puts %s in partition %i of 50, as Kafka does', (groupId, partition) => {
    expect(partitionFor(groupId, 50)).toBe(partition);
  });

  it('waits for the election rather than name a leader that does not answer', async () => {
    const harness = new Harness();
    harness.changeMetadata({ brokers: brokers(1, 2), topics: [offsetsOn([2, 1])] });
    harness.highWatermarks.mockResolvedValue([undefined]);
    const finding = harness.coordinator.findCoordinator(GROUP);
    await harness.advance(100);
    expect(await harness.isHeld(finding)).toBe(true);
    harness.highWatermarks.mockResolvedValue([0]);
    harness.changeMetadata({ brokers: brokers(1), topics: [offsetsOn([1, 2])] });
    expect(await finding).toBe(1);
  });

  it('names a silent leader in the end, since clients may reach it', async () => {
    const harness = new Harness();
    harness.highWatermarks.mockReturnValue(new Promise(() => undefined));
    const finding = harness.coordinator.findCoordinator(GROUP);
    await harness.advance(2 * ELECTION_WAIT_MS);
    expect(await finding).toBe(1);
  });

  it('gives up on a partition that stays without a leader', async () => {
    const harness = new Harness();
    harness.changeMetadata({ topics: [offsetsOn([2])] });
    const finding = harness.coordinator.findCoordinator(GROUP).catch(({ code }) => code);
    await harness.advance(ELECTION_WAIT_MS);
    expect(await finding).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  });
});

describe('the offsets topic', () => {
  it.each([
    [1, undefined, 1],
    [2, undefined, 2],
    [5, undefined, 3],
    [5, 4, 4],
  ])('on %i brokers with the setting %s gets %i replicas', async (count, setting, replicationFactor) => {
    const harness = new Harness({ offsetsTopicReplicationFactor: setting });
    harness.changeMetadata({ brokers: brokers(1, 2, 3, 4, 5).slice(0, count), topics: [] });
    harness.createTopic.mockImplementation(
      async () => (harness.changeMetadata({ topics: [offsetsOn([1])] }), ErrorCode.NONE),
    );
    expect(await harness.coordinator.findCoordinator(GROUP)).toBe(1);
    expect(harness.createTopic.mock.calls).toMatchObject([
      [{ replicationFactor, config: { 'cleanup.policy': 'compact' } }],
    ]);
  });

  it('says why it cannot be created', async () => {
    const harness = new Harness({ offsetsTopicReplicationFactor: 3 });
    harness.changeMetadata({ topics: [] });
    harness.createTopic.mockResolvedValue(ErrorCode.INVALID_REPLICATION_FACTOR);
    await expect(harness.coordinator.findCoordinator(GROUP)).rejects.toMatchObject({
      code: ErrorCode.COORDINATOR_NOT_AVAILABLE,
      message: expect.stringContaining('with 3 replicas on 1 live brokers'),
    });
  });

  it.each([
    ['grows, and retries until it has', undefined, 1, 2],
    ['keeps a replication factor that was set', 1, 1, 0],
    ["is left to the controller's broker", undefined, 2, 0],
  ])('%s', async (_what, offsetsTopicReplicationFactor, controllerId, requestCount) => {
    const harness = new Harness({ offsetsTopicReplicationFactor });
    harness.controllerRequest.mockRejectedValueOnce(new Error('no controller'));
    harness.changeMetadata({ brokers: brokers(1, 2), controllerId });
    await harness.advance(2 * GROWTH_DELAY_MS);
    harness.changeMetadata({ topics: [offsetsOn([1, 2])] });
    await harness.advance(10 * GROWTH_DELAY_MS);
    expect(harness.controllerRequest).toHaveBeenCalledTimes(requestCount);
  });

  it('grows into new racks, spreads its leaders, and leaves alone what is moving or partly down', () => {
    const topic = offsetsOn([1], [1], [1], [9], [1, 2], [1, 2, 3]);
    topic.partitions[4].addingReplicas = [2];
    const plan = planReplicaGrowth(topic, [broker(1, 'a'), broker(2, 'a'), broker(3, 'b'), broker(4, 'c')]);
    expect(plan.map(({ replicas }) => replicas)).toEqual([
      [1, 3, 4],
      [4, 3, 1],
      [4, 1, 3],
    ]);
  });
});

describe('lag', () => {
  it('is worked out at a scrape only, asking once for each partition, and is left out where unknown', async () => {
    const harness = new Harness();
    await harness.commit(60);
    await harness.commit(120, { groupId: 'ahead' });
    await harness.commit(1, { partitionIndex: 1 });
    expect(harness.highWatermarks).not.toHaveBeenCalled();

    harness.highWatermarks.mockResolvedValue([100, undefined]);
    const lines = (await harness.metrics.render()).split('\n');
    expect(harness.highWatermarks.mock.calls).toMatchObject([[[{ partition: 0 }, { partition: 1 }]]]);
    expect(lines.filter((line) => line.startsWith('kafka_consumergroup_lag'))).toEqual([
      'kafka_consumergroup_lag{consumergroup="g",topic="orders",partition="0"} 40',
      'kafka_consumergroup_lag{consumergroup="ahead",topic="orders",partition="0"} 0',
    ]);

    harness.lead(false);
    expect(await harness.metrics.render()).not.toContain('consumergroup="g"');
  });
});
