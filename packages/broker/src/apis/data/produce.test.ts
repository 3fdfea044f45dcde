import { ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { produceHandler } from './produce.ts';

test('a request that has held the thread for a second appends no more', async () => {
  let nowMs = 0;
  const leaderPartition = () => {
    nowMs += 600;
    return { log: {}, append: () => ({}) };
  };
  const broker = { platform: { clock: { monotonicMs: () => nowMs } }, replicaManager: { leaderPartition } };
  const partitionData = [0, 1, 2, 3].map((index) => ({ index, records: null }));
  const request = { transactionalId: null, acks: 0, topicData: [{ name: 'orders', partitionData }] };
  expect(await produceHandler.handle(request, { broker, apiVersion: 9 })).toBe(
    produceHandler.errorResponse(request, ErrorCode.REQUEST_TIMED_OUT),
  );
  expect(nowMs).toBe(1200);
});
