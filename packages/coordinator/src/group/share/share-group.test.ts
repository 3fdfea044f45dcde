import { ErrorCode, KafkaError } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { ConsumerHarness, given } from '../../test-support/consumer-harness.ts';
import { CHECK_MS, GROUP, SESSION_MS, topicImage } from '../../test-support/harness.ts';

class ShareHarness extends ConsumerHarness {
  share(memberId: string, memberEpoch: number, subscribedTopicNames = memberEpoch === 0 ? ['orders'] : null) {
    const request = { groupId: GROUP, memberId, memberEpoch, rackId: null, subscribedTopicNames };
    return this.ask((shard) =>
      shard.shareHeartbeat({ ...request, clientId: 'client', clientHost: '/127.0.0.1' }),
    );
  }

  /** Joins, and asks again once the partitions' state has been initialized. */
  async begin(memberId: string) {
    const { memberEpoch } = await this.share(memberId, 0);
    await this.clock.advance(0);
    return this.share(memberId, memberEpoch);
  }

  /** The operations that have been sent to share coordinators since the last call. */
  takeOperations() {
    const operations = this.runStateOperation.mock.calls.map(([operation]) => operation);
    this.runStateOperation.mockClear();
    return operations;
  }

  override group() {
    return this.ask((shard) => shard.describeShareGroup(GROUP));
  }
}

describe('a share group', () => {
  it('hands partitions over without waiting for their holder', async () => {
    const harness = new ShareHarness();
    expect(await harness.begin('a')).toMatchObject(given(3, 0, 1, 2, 3));
    expect(await harness.share('b', 0)).toMatchObject(given(4, 2, 3));
    expect(await harness.share('a', 3)).toMatchObject(given(4, 0, 1));
    expect(await harness.share('a', 4)).toMatchObject({ memberEpoch: 4, assignment: null });
    expect(await harness.share('a', 5)).toEqual({ errorCode: ErrorCode.FENCED_MEMBER_EPOCH });
    const metrics = await harness.metrics.render();
    expect(metrics).toContain('share_group_count{state="stable"} 1\n');
    expect(metrics).toContain('share_group_rebalance_total 3\n');
  });

  it('follows a topic that grows, and initializes only the new partition', async () => {
    const harness = new ShareHarness();
    await harness.begin('a');
    harness.takeOperations();
    harness.setTopics(topicImage('orders', 5));
    expect(await harness.share('a', 3)).toMatchObject({ memberEpoch: 3, assignment: null });
    await harness.clock.advance(0);
    expect(await harness.share('a', 3)).toMatchObject(given(4, 0, 1, 2, 3, 4));
    expect(harness.takeOperations()).toMatchObject([{ kind: 'initialize', key: { partition: 4 } }]);
  });

  it('starts an added partition at offset 0, even at the second attempt after a failover', async () => {
    const harness = new ShareHarness();
    await harness.begin('a');
    expect(harness.takeOperations().map(({ startOffset }) => startOffset)).toEqual([-1, -1, -1, -1]);
    harness.setTopics(topicImage('orders', 5));
    harness.runStateOperation.mockRejectedValueOnce(new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE));
    for (let attempt = 0; attempt < 2; attempt++) {
      await harness.share('a', 3);
      await harness.clock.advance(0);
      expect(harness.takeOperations()).toMatchObject([{ key: { partition: 4 }, startOffset: 0 }]);
      harness.compactAndFailOver();
    }
  });

  it('assigns no partition whose state is in doubt, and tries again at a later epoch after a failover', async () => {
    const harness = new ShareHarness();
    harness.runStateOperation.mockRejectedValueOnce(new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE));
    await harness.share('a', 0);
    await harness.clock.advance(0);
    const [failed] = harness.takeOperations();
    harness.compactAndFailOver();
    expect(await harness.share('a', 2)).toMatchObject(given(3, 1, 2, 3));
    await harness.clock.advance(0);
    const [retried, ...others] = harness.takeOperations();
    expect([retried.key, retried.startOffset, others]).toEqual([failed.key, -1, []]);
    expect(retried.stateEpoch).toBeGreaterThan(failed.stateEpoch);
    expect(await harness.share('a', 3)).toMatchObject(given(4, 0, 1, 2, 3));
  });

  it('outlives a deletion that leaves state behind, and its successor has a later state epoch', async () => {
    const harness = new ShareHarness();
    await harness.begin('a');
    await harness.share('a', -1);
    harness.takeOperations();
    const deleteGroup = () => harness.ask((shard) => shard.deleteGroup(GROUP));
    harness.runStateOperation.mockRejectedValueOnce(new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE));
    expect(await deleteGroup()).toEqual({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
    harness.takeOperations();
    harness.compactAndFailOver();
    expect(await deleteGroup()).toBeUndefined();
    const deletions = harness.takeOperations();
    expect(deletions).toMatchObject(
      [0, 1, 2, 3].map((partition) => ({ kind: 'delete', key: { partition } })),
    );
    await harness.begin('a');
    expect(harness.takeOperations()[0].stateEpoch).toBeGreaterThan(deletions[0].stateEpoch);
  });

  it('is the same after compaction and a failover, and then removes a silent member', async () => {
    const harness = new ShareHarness();
    await harness.begin('a');
    for (const memberId of ['b', 'c']) await harness.share(memberId, 0);
    await harness.share('c', -1);
    const before = await harness.group();
    harness.compactAndFailOver();
    expect(await harness.group()).toEqual(before);
    await harness.clock.advance(SESSION_MS / 2);
    const { memberEpoch } = await harness.share('a', 3);
    await harness.clock.advance(SESSION_MS / 2);
    expect(await harness.memberIds()).toEqual(['a']);
    expect(await harness.share('a', memberEpoch)).toMatchObject(given(memberEpoch + 1, 0, 1, 2, 3));
  });

  it('keeps its id from other types, and does not expire, until it is deleted', async () => {
    const harness = new ShareHarness();
    await harness.share('a', 0);
    await harness.share('a', -1);
    await harness.clock.advance(2 * CHECK_MS);
    const recordCount = harness.partition.records.length;
    expect(await harness.join()).toEqual({ errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL });
    expect(await harness.enter('a')).toEqual({ errorCode: ErrorCode.GROUP_ID_NOT_FOUND });
    expect(await harness.commit(1)).toBe(ErrorCode.GROUP_ID_NOT_FOUND);
    expect(harness.partition.records).toHaveLength(recordCount);
    await harness.ask((shard) => shard.deleteGroup(GROUP));
    harness.failOver();
    expect(await harness.enter('a')).toMatchObject({ memberEpoch: 2 });
    expect(await harness.share('b', 0)).toEqual({ errorCode: ErrorCode.GROUP_ID_NOT_FOUND });
  });

  it('refuses a member too many', async () => {
    const harness = new ShareHarness();
    const { maxSize } = harness.coordinator.settings.share;
    for (let index = 0; index < maxSize; index++) await harness.share(`m${index}`, 0);
    expect(await harness.share('late', 0)).toEqual({ errorCode: ErrorCode.GROUP_MAX_SIZE_REACHED });
  });
});
