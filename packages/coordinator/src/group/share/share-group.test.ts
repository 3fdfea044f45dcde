import { ErrorCode } from '@odradek/protocol';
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

  override group() {
    return this.ask((shard) => shard.describeShareGroup(GROUP));
  }
}

describe('a share group', () => {
  it('hands partitions over without waiting for their holder', async () => {
    const harness = new ShareHarness();
    expect(await harness.share('a', 0)).toMatchObject(given(2, 0, 1, 2, 3));
    expect(await harness.share('b', 0)).toMatchObject(given(3, 2, 3));
    expect(await harness.share('a', 2)).toMatchObject(given(3, 0, 1));
    expect(await harness.share('a', 3)).toMatchObject({ memberEpoch: 3, assignment: null });
    expect(await harness.share('a', 4)).toEqual({ errorCode: ErrorCode.FENCED_MEMBER_EPOCH });
  });

  it('follows a topic that grows', async () => {
    const harness = new ShareHarness();
    await harness.share('a', 0);
    harness.setTopics(topicImage('orders', 5));
    expect(await harness.share('a', 2)).toMatchObject(given(3, 0, 1, 2, 3, 4));
  });

  it('is the same after compaction and a failover, and then removes a silent member', async () => {
    const harness = new ShareHarness();
    for (const memberId of ['a', 'b', 'c']) await harness.share(memberId, 0);
    await harness.share('c', -1);
    const before = await harness.group();
    harness.compactAndFailOver();
    expect(await harness.group()).toEqual(before);
    await harness.clock.advance(SESSION_MS / 2);
    const { memberEpoch } = await harness.share('a', 2);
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
