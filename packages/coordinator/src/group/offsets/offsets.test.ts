import { OFFSETS_TOPIC } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it, vi } from 'vitest';
import {
  CHECK_MS,
  GROUP,
  Harness,
  RETENTION_MS,
  subscription,
  topicImage,
} from '../../test-support/harness.ts';

const patient = { sessionTimeoutMs: 10 * RETENTION_MS };
const withOrders = (partitionCount: number, incarnation: number) => ({
  topics: [
    topicImage(OFFSETS_TOPIC, 1),
    topicImage('orders', partitionCount, incarnation),
    topicImage('refunds', 1),
  ],
});

describe('commits', () => {
  it('lists every partition asked for, or else every commit', async () => {
    const harness = new Harness();
    await harness.commit(5, { metadata: 'note' });
    const committed = { partitionIndex: 0, committedOffset: 5, committedLeaderEpoch: 7, metadata: 'note' };
    const topicId = harness.metadataCache.topic('orders').id;
    const missing = { partitionIndex: 1, committedOffset: -1, committedLeaderEpoch: -1, metadata: '' };
    const fetch = (wanted) => harness.ask((shard) => shard.fetchOffsets(GROUP, wanted));
    expect(await fetch([{ name: 'orders', partitionIndexes: [1, 0] }])).toEqual([
      { name: 'orders', topicId, partitions: [missing, committed] },
    ]);
    expect(await fetch(null)).toEqual([{ name: 'orders', topicId, partitions: [committed] }]);
  });

  it('are taken while a rebalance is prepared, but not while it awaits the assignment', async () => {
    const harness = new Harness();
    const [member] = await harness.form();
    void harness.join();
    expect(await harness.commit(1, { member })).toBe(ErrorCode.NONE);
    const rejoined = await harness.join({ memberId: member.memberId });
    expect(await harness.commit(2, { member: rejoined })).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    expect(await harness.committed()).toBe(1);
  });

  it('are all refused when they do not fit in one batch', async () => {
    const harness = new Harness({ offsetMetadataMaxBytes: 30_000 });
    const partition = { partitionIndex: 0, committedOffset: 1, committedMetadata: 'x'.repeat(30_000) };
    const topics = [{ name: 'orders', partitions: Array(40).fill(partition) }];
    expect(await harness.commit(1, { topics })).toBe(ErrorCode.INVALID_COMMIT_OFFSET_SIZE);
    expect(await harness.state()).toBe('Dead');
  });
});

describe('a request that repeats a partition', () => {
  it('is refused before its records are built, if their keys alone are far too large', async () => {
    const harness = new Harness();
    const append = vi.spyOn(harness.partition, 'append');
    const topics = [
      { name: 'orders', partitions: Array(2000).fill({ partitionIndex: 0, committedOffset: 1 }) },
    ];
    expect(await harness.commit(1, { groupId: 'g'.repeat(30_000), topics })).toBe(
      ErrorCode.INVALID_COMMIT_OFFSET_SIZE,
    );
    expect(append.mock.calls.length).toBe(0);
  });

  it('fetches its commit once', async () => {
    const harness = new Harness();
    await harness.commit(5);
    const wanted = Array(2).fill({ name: 'orders', partitionIndexes: [0, 0] });
    expect(await harness.ask((shard) => shard.fetchOffsets(GROUP, wanted))).toMatchObject([
      { name: 'orders', partitions: [{ committedOffset: 5 }] },
    ]);
  });

  it('writes one tombstone', async () => {
    const harness = new Harness();
    await harness.commit(5);
    const topics = [{ name: 'orders', partitions: Array(3).fill({ partitionIndex: 0 }) }];
    await harness.ask((shard) => shard.deleteOffsets({ groupId: GROUP, topics }));
    expect(harness.partition.records.filter(({ value }) => value === null)).toHaveLength(1);
  });
});

/** Says version 1, and holds only the fields of version 0. */
const mislabelled = { protocols: [{ name: 'range', metadata: subscription('orders').fill(1, 1, 2) }] };

describe('deletion', () => {
  const deleteOffset = async (harness: Harness, name: string) => {
    const topics = [{ name, partitions: [{ partitionIndex: 0 }] }];
    const results = await harness.ask((shard) => shard.deleteOffsets({ groupId: GROUP, topics }));
    return results.errorCode ?? results[0].partitions[0].errorCode;
  };

  it('of an offset is refused while the group consumes its topic', async () => {
    const harness = new Harness();
    expect(await deleteOffset(harness, 'orders')).toBe(ErrorCode.GROUP_ID_NOT_FOUND);
    const [member] = await harness.form();
    await harness.commit(1, { member });
    await harness.commit(2, { member, name: 'refunds' });
    expect(await deleteOffset(harness, 'orders')).toBe(ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
    expect(await deleteOffset(harness, 'unknown')).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    expect(await deleteOffset(harness, 'refunds')).toBe(ErrorCode.NONE);
    harness.failOver();
    expect([await harness.committed('orders'), await harness.committed('refunds')]).toEqual([1, -1]);
  });

  it.each([
    [{ protocolType: 'connect' }, ErrorCode.NON_EMPTY_GROUP],
    [{ protocols: [{ name: 'range', metadata: Buffer.of(1) }] }, ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC],
  ])('of an offset is refused when subscriptions cannot be read (%#)', async (fields, errorCode) => {
    const harness = new Harness();
    await harness.form(fields);
    expect(await deleteOffset(harness, 'refunds')).toBe(errorCode);
  });

  it('of an offset reads only the version 0 part of a subscription', async () => {
    const harness = new Harness();
    await harness.form(mislabelled);
    expect(await deleteOffset(harness, 'orders')).toBe(ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
    expect(await deleteOffset(harness, 'refunds')).toBe(ErrorCode.NONE);
  });

  it('of a group takes its offsets, though their tombstones fill several batches', async () => {
    const harness = new Harness();
    const groupId = 'g'.repeat(1000);
    harness.changeMetadata(withOrders(2000, 1));
    for (let partitionIndex = 0; partitionIndex < 2000; partitionIndex++)
      await harness.commit(1, { groupId, partitionIndex });
    expect(await harness.ask((shard) => shard.deleteGroup(groupId))).toBeUndefined();
    harness.failOver();
    expect(await harness.coordinator.listGroups()).toEqual([]);
    expect(await harness.ask((shard) => shard.deleteGroup(groupId))).toEqual({
      errorCode: ErrorCode.GROUP_ID_NOT_FOUND,
    });
  });

  it.each([true, false])(
    'of a topic takes its commits (with a coordinator at the time: %s)',
    async (isLeading) => {
      const harness = new Harness();
      await harness.commit(1);
      await harness.commit(2, { name: 'refunds' });
      harness.lead(isLeading);
      harness.changeMetadata(withOrders(2, 2));
      harness.lead(true);
      expect([await harness.committed('orders'), await harness.committed('refunds')]).toEqual([-1, 2]);
      expect(harness.partition.records.at(-1).value).toBeNull();
    },
  );

  it('of a topic hides its commits even while their tombstones cannot be written', async () => {
    const harness = new Harness();
    await harness.commit(1);
    harness.partition.appendError = ErrorCode.NOT_ENOUGH_REPLICAS;
    harness.changeMetadata(withOrders(2, 2));
    expect(await harness.committed()).toBe(-1);
  });
});

describe('expiry', () => {
  it('counts from the commit where there are no members', async () => {
    const harness = new Harness();
    await harness.commit(1);
    await harness.clock.advance(RETENTION_MS - 1);
    await harness.commit(2, { name: 'refunds' });
    expect(await harness.committed()).toBe(1);
    await harness.clock.advance(1);
    expect([await harness.committed('orders'), await harness.committed('refunds')]).toEqual([-1, 2]);
  });

  it('spares what members consume, and counts from when the group became empty, across a failover', async () => {
    const harness = new Harness();
    const [member] = await harness.form(patient);
    await harness.commit(1, { member });
    await harness.commit(2, { member, name: 'refunds' });
    await harness.clock.advance(2 * RETENTION_MS);
    expect([await harness.committed('orders'), await harness.committed('refunds')]).toEqual([1, -1]);

    await harness.leave(member.memberId);
    await harness.clock.advance(RETENTION_MS - 1);
    harness.failOver();
    expect(await harness.committed()).toBe(1);
    await harness.clock.advance(1);
    harness.failOver();
    expect(await harness.state()).toBe('Dead');
  });

  it('reads only the version 0 part of a subscription', async () => {
    const harness = new Harness();
    const [member] = await harness.form({ ...patient, ...mislabelled });
    await harness.commit(1, { member });
    await harness.commit(2, { member, name: 'refunds' });
    await harness.clock.advance(2 * RETENTION_MS);
    expect([await harness.committed('orders'), await harness.committed('refunds')]).toEqual([1, -1]);
  });

  it('gives offsets that were reset in a long-empty group a whole retention time', async () => {
    const harness = new Harness();
    const [member] = await harness.form();
    await harness.commit(1, { member });
    await harness.leave(member.memberId);
    await harness.clock.advance(RETENTION_MS - 1);
    await harness.commit(0);
    await harness.clock.advance(RETENTION_MS - 1);
    expect(await harness.committed()).toBe(0);
  });

  it("honours an old client's own retention time", async () => {
    const harness = new Harness();
    await harness.commit(1, { retentionTimeMs: CHECK_MS });
    harness.failOver();
    expect(await harness.committed()).toBe(1);
    await harness.clock.advance(CHECK_MS);
    expect(await harness.committed()).toBe(-1);
  });
});
