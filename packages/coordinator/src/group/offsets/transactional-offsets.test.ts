import { OFFSETS_TOPIC } from '@odradek/metadata';
import { deferred, seededRandom } from '@odradek/platform';
import { ErrorCode, isControlBatch, readRecords } from '@odradek/protocol';
import { describe, expect, it, vi } from 'vitest';
import { CHECK_MS, GROUP, Harness, RETENTION_MS, topicImage } from '../../test-support/harness.ts';

const UNSTABLE = 'unstable';

class TransactionalHarness extends Harness {
  readonly verify = vi.fn(async (): Promise<number[]> => [ErrorCode.NONE]);

  async commitIn(producerId: number, committedOffset: number, fields = {}) {
    const partitions = [
      { partitionIndex: 0, committedOffset, committedLeaderEpoch: -1, committedMetadata: null },
    ];
    const request = {
      transactionalId: 't',
      producerId,
      producerEpoch: 0,
      groupId: GROUP,
      generationIdOrMemberEpoch: -1,
      memberId: '',
      groupInstanceId: null,
      topics: [{ name: 'orders', partitions }],
      ...fields,
    };
    const results = await this.ask((shard) => shard.commitOffsetsInTransaction(request, this));
    return results.errorCode ?? results[0].partitions[0].errorCode;
  }

  end(producerId: number, isCommit: boolean) {
    const marker = { producerId, producerEpoch: 0, coordinatorEpoch: 0, isCommit };
    this.partition.appendMarker(marker);
    this.coordinator.onMarkerAppended(0, marker);
  }

  async stable() {
    const wanted = [{ name: 'orders', partitionIndexes: [0] }];
    const [{ partitions }] = await this.ask((shard) => shard.fetchOffsets(GROUP, wanted, true));
    return partitions[0].errorCode === ErrorCode.UNSTABLE_OFFSET_COMMIT
      ? UNSTABLE
      : partitions[0].committedOffset;
  }
}

describe('an offset in a transaction', () => {
  it.each([
    [true, 9],
    [false, 5],
  ])('is pending, through a failover, until its marker (commit: %s)', async (isCommit, expected) => {
    const harness = new TransactionalHarness();
    await harness.commit(5);
    expect(await harness.commitIn(1, 9)).toBe(ErrorCode.NONE);
    expect(harness.verify).toHaveBeenCalledWith('t', 1, 0, [{ topic: OFFSETS_TOPIC, partition: 0 }]);
    harness.failOver();
    harness.end(2, true);
    expect([await harness.committed(), await harness.stable()]).toEqual([5, UNSTABLE]);
    harness.end(1, isCommit);
    expect(await harness.stable()).toBe(expected);
    harness.failOver();
    expect(await harness.stable()).toBe(expected);
  });

  it('takes effect by a marker that arrives during the load', async () => {
    const harness = new TransactionalHarness();
    await harness.commitIn(1, 9);
    const disk = deferred();
    harness.partition.diskGate = disk.promise;
    harness.failOver();
    await harness.clock.advance(0);
    harness.end(1, true);
    disk.resolve();
    expect(await harness.stable()).toBe(9);
  });

  it('is not shown before its marker is replicated', async () => {
    const harness = new TransactionalHarness();
    await harness.commitIn(1, 9);
    harness.partition.isReplicating = false;
    harness.end(1, true);
    const fetching = harness.stable();
    expect(await harness.isHeld(fetching)).toBe(true);
    harness.partition.replicate();
    expect(await fetching).toBe(9);
  });

  it('ends as compaction would leave it, in any order of commits and markers', async () => {
    const random = seededRandom(1);
    for (let round = 0; round < 200; round++) {
      const harness = new TransactionalHarness();
      const writes: { offset: number; producerId?: number; isAborted?: boolean }[] = [];
      const end = (producerId: number) => {
        const isCommit = random.fraction() < 0.6;
        harness.end(producerId, isCommit);
        for (const write of writes) if (write.producerId === producerId) write.isAborted ??= !isCommit;
      };
      for (let offset = 0; offset < 6; offset++) {
        const producerId = Math.floor(random.fraction() * 4);
        if (producerId === 0) await harness.commit(offset);
        else await harness.commitIn(producerId, offset);
        writes.push(producerId === 0 ? { offset } : { offset, producerId });
        if (random.fraction() < 0.4) end(1 + Math.floor(random.fraction() * 3));
      }
      [1, 2, 3].forEach((step) => end(1 + ((step + round) % 3)));
      const survivor = writes.findLastIndex(({ isAborted }) => !isAborted);
      expect(await harness.stable()).toBe(survivor);

      const data = harness.partition.batches.filter((batch) => !isControlBatch(batch));
      harness.partition.batches = harness.partition.batches.filter(
        (batch) => isControlBatch(batch) || batch === data[survivor],
      );
      harness.failOver();
      expect(await harness.stable()).toBe(survivor);
    }
  });

  it('keeps its group and its partition from expiring', async () => {
    const harness = new TransactionalHarness();
    await harness.commit(5);
    await harness.commitIn(1, 9);
    await harness.clock.advance(RETENTION_MS + CHECK_MS);
    expect(
      harness.partition.batches.flatMap((batch) => readRecords(batch)).filter(({ value }) => !value),
    ).toEqual([]);
    harness.end(1, true);
    expect(await harness.stable()).toBe(9);
  });

  it('does not apply to a new topic of the same name', async () => {
    const harness = new TransactionalHarness();
    await harness.commitIn(1, 9);
    harness.changeMetadata({ topics: [topicImage(OFFSETS_TOPIC, 1), topicImage('orders', 2, 2)] });
    harness.end(1, true);
    expect(await harness.stable()).toBe(-1);
  });

  it.each([
    ['group', (shard) => shard.deleteGroup(GROUP)],
    [
      'offset',
      (shard) =>
        shard.deleteOffsets({
          groupId: GROUP,
          topics: [{ name: 'orders', partitions: [{ partitionIndex: 0 }] }],
        }),
    ],
  ])('goes with a deleted %s', async (_, remove) => {
    const harness = new TransactionalHarness();
    await harness.commitIn(1, 9);
    await harness.ask(remove);
    harness.end(1, true);
    expect(await harness.stable()).toBe(-1);
    expect(await harness.coordinator.listGroups()).toEqual([]);
  });
});

describe('TxnOffsetCommit', () => {
  it('fences a member that the group has left behind, and asks nothing of a producer that names none', async () => {
    const harness = new TransactionalHarness();
    const [{ memberId, generationId }] = await harness.form({ groupInstanceId: 'one' });
    const member = { memberId, generationIdOrMemberEpoch: generationId };
    const commitAs = (fields) => harness.commitIn(1, 9, { ...member, ...fields });
    expect(await commitAs({ generationIdOrMemberEpoch: generationId - 1 })).toBe(
      ErrorCode.ILLEGAL_GENERATION,
    );
    expect(await commitAs({ memberId: 'gone' })).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
    expect(await commitAs({ memberId: 'gone', groupInstanceId: 'one' })).toBe(ErrorCode.FENCED_INSTANCE_ID);
    expect(await harness.stable()).toBe(-1);
    expect(await commitAs({})).toBe(ErrorCode.NONE);
    expect(await harness.commitIn(1, 10)).toBe(ErrorCode.NONE);
  });

  it('judges the member as it is after the verification', async () => {
    const harness = new TransactionalHarness();
    const [{ memberId, generationId }] = await harness.form();
    harness.verify.mockImplementation(async () => [await harness.leave(memberId)]);
    const member = { memberId, generationIdOrMemberEpoch: generationId };
    expect(await harness.commitIn(1, 9, member)).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
  });

  it.each([
    ['INVALID_TXN_STATE', 'INVALID_TXN_STATE'],
    ['PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH'],
    ['NOT_COORDINATOR', 'COORDINATOR_LOAD_IN_PROGRESS'],
    ['NETWORK_EXCEPTION', 'COORDINATOR_LOAD_IN_PROGRESS'],
  ])('answers a verification that gives %s with %s, and writes nothing', async (verdict, answer) => {
    const harness = new TransactionalHarness();
    harness.verify.mockResolvedValue([ErrorCode[verdict]]);
    expect(await harness.commitIn(1, 9)).toBe(ErrorCode[answer]);
    expect(harness.partition.batches).toEqual([]);
  });
});
