import { expect, it } from 'vitest';
import { ErrorCode } from '@odradek/protocol';
import { batchOf, commit, start } from '../test-support/fixture.ts';

const send = (log, baseSequence: number, producerEpoch = 0) =>
  log.appendAsLeader(batchOf(['a'], { producerId: 7, producerEpoch, baseSequence }), 0);
const outOfOrder = expect.objectContaining({ code: ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER });

it.each(['close', 'kill'] as const)('remembers five batches across a %s', async (how) => {
  const { log, restart } = await start();
  for (let sequence = 0; sequence < 6; sequence++) send(log, sequence);
  await log.whenWritten();
  const after = (await restart(how)).log;
  expect(send(after, 1)).toMatchObject({ duplicate: true, baseOffset: 1 });
  expect(send(after, 0)).toMatchObject({ duplicate: true, baseOffset: -1, lastOffset: 0 });
  expect(() => send(after, 7)).toThrow(outOfOrder);
  expect(send(after, 6)).toMatchObject({ duplicate: false, baseOffset: 6 });
});

it('knows an older retry for a duplicate only within the sequences that it has seen without a gap', async () => {
  const { log, restart } = await start();
  await commit(log, ['plain']);
  const sequences = [-3, -2, -1, 0, 1, 2, 3, 4, 5, 6].map((sequence) => (sequence + 2 ** 31) % 2 ** 31);
  for (const sequence of sequences) send(log, sequence);
  const after = (await restart('close')).log;
  const pair = (baseSequence: number) =>
    after.appendAsLeader(batchOf(['a', 'b'], { producerId: 7, producerEpoch: 0, baseSequence }), 0);
  const forgotten = { duplicate: true, baseOffset: -1, lastOffset: 5 };
  for (const sequence of sequences.slice(0, 5)) expect(send(after, sequence)).toMatchObject(forgotten);
  expect(pair(2 ** 31 - 1)).toMatchObject(forgotten);
  for (const sequence of [2 ** 31 - 4, 1, 6]) expect(() => pair(sequence)).toThrow(outOfOrder);

  for (let count = 0; count < 6; count++) {
    const options = { producerId: 7, producerEpoch: 0, baseSequence: 20 + count, baseOffset: 30 + count };
    after.appendAsFollower(batchOf(['a'], { ...options, leaderEpoch: 0 }));
  }
  expect(send(after, 20).duplicate).toBe(true);
  expect(() => send(after, 19)).toThrow(outOfOrder);
});

it('wants sequence 0 on a log that was never written, and any from a stranger afterwards', async () => {
  const { log } = await start();
  expect(() => send(log, 3)).toThrow(outOfOrder);
  await commit(log, ['a']);
  expect(send(log, 2 ** 31 - 1).duplicate).toBe(false);
  expect(send(log, 0)).toMatchObject({ duplicate: false, baseOffset: 2 });
});

it('accepts a bumped epoch from sequence 0, and fences the old one', async () => {
  const { log } = await start();
  send(log, 0);
  expect(() => send(log, 1, 1)).toThrow(outOfOrder);
  expect(send(log, 0, 1).duplicate).toBe(false);
  expect(() => send(log, 1)).toThrow(expect.objectContaining({ code: ErrorCode.INVALID_PRODUCER_EPOCH }));
});

it('remembers a producer whose batches retention has deleted', async () => {
  const { log, settle, restart } = await start({ config: { retentionMs: 1 } });
  send(log, 0);
  await commit(log, []);
  await settle(1000);
  expect(log.sizeBytes).toBe(0);
  expect(send((await restart('kill')).log, 0)).toMatchObject({ duplicate: true, baseOffset: 0 });
});

it('forgets a producer that has been silent', async () => {
  const { log, settle } = await start({
    settings: { producerIdExpirationMs: 2000, producerIdExpirationCheckIntervalMs: 1000 },
  });
  send(log, 0);
  await settle(1000);
  expect(() => send(log, 9)).toThrow(outOfOrder);
  await settle(1000);
  expect(send(log, 9).baseOffset).toBe(1);
});
