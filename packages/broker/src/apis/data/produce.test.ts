import { ManualClock } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { AppendOrder } from './append-order.ts';
import { produceHandler } from './produce.ts';

test('a request that has held the thread for a second appends no more', async () => {
  const appended: number[] = [];
  const leaderPartition = (_topic, index) => ({
    log: {},
    append() {
      appended.push(index);
      return { baseOffset: 7, lastOffset: 7, logAppendTimeMs: -1 };
    },
    addWaiter: (_milestone, waiter) => waiter.settle(ErrorCode.NONE),
  });
  const clock = Object.assign(new ManualClock(), { monotonicMs: () => 600 * appended.length });
  const broker = {
    platform: { clock },
    replicaManager: { leaderPartition },
    metadataCache: { topic: () => undefined },
  };
  const partitionData = [0, 1, 2, 3].map((index) => ({ index, records: null }));
  const topicData = [{ name: 'orders', partitionData }];
  const request = { transactionalId: null, acks: 1, timeoutMs: 30_000, topicData };

  const { responses } = await produceHandler.handle(request, {
    broker,
    connection: { appendOrder: new AppendOrder() },
    apiVersion: 9,
  });
  expect(responses[0].partitionResponses).toMatchObject([
    { errorCode: ErrorCode.NONE, baseOffset: 7 },
    { errorCode: ErrorCode.NONE, baseOffset: 7 },
    { errorCode: ErrorCode.REQUEST_TIMED_OUT, baseOffset: -1 },
    { errorCode: ErrorCode.REQUEST_TIMED_OUT, baseOffset: -1 },
  ]);
  expect(appended).toEqual([0, 1]);
});
