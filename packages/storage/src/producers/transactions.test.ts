import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  batchRecordCount,
  buildMarkerBatch,
  ErrorCode,
  filterBatch,
  readMarker,
  stampBatch,
} from '@odradek/protocol';
import type { Log } from '../log.ts';
import {
  allBatches,
  batchOf,
  commit,
  namesIn,
  NOW_MS,
  ORDERS_FOLDER,
  start,
} from '../test-support/fixture.ts';
import { end, readCommitted, replicate, transactionalBatch, write } from '../test-support/transactions.ts';
import { ENTRIES_PER_FILE } from './aborted-index.ts';

const codeOf = (code: number) => expect.objectContaining({ code });
const invalidState = codeOf(ErrorCode.INVALID_TXN_STATE);
const outOfOrder = codeOf(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER);
const EXPIRING = { settings: { producerIdExpirationMs: 1000, producerIdExpirationCheckIntervalMs: 1000 } };

describe('the last stable offset', () => {
  it.each(['close', 'kill'] as const)('waits for the marker to be committed, across a %s', async (how) => {
    const { log, restart } = await start();
    await commit(log, ['plain']);
    write(log, 1, 'a');
    write(log, 2, 'b');
    end(log, 1, 'commit');
    await log.whenWritten();
    const after = (await restart(how)).log;
    after.highWatermark = 3;
    expect(after.lastStableOffset).toBe(1);
    after.highWatermark = 4;
    expect(after.lastStableOffset).toBe(2);
  });

  it('falls back on a transaction whose marker is truncated, even if its producer has expired', async () => {
    const { log, settle } = await start(EXPIRING);
    write(log, 1, 'a');
    await replicate(log);
    end(log, 1, 'abort');
    await settle(1000);
    expect(log.producerCount).toBe(0);
    log.truncateTo(1);
    await commit(log, ['plain']);
    expect(log.lastStableOffset).toBe(0);
    end(log, 1, 'commit');
    await replicate(log);
    expect(await readCommitted(log)).toEqual(['a', 'plain']);
  });

  it('stays at the log start while a transaction whose records were deleted is open', async () => {
    const { log, settle, restart } = await start({ config: { retentionMs: 1 } });
    write(log, 1, 'a');
    await replicate(log);
    await settle(1000);
    const after = (await restart('kill')).log;
    await commit(after, ['plain']);
    expect([after.logStartOffset, after.lastStableOffset]).toEqual([1, 1]);
  });
});

describe('a marker', () => {
  it('is fenced by later epochs of its producer and its coordinator, and fences the producer', async () => {
    const { log, restart } = await start();
    write(log, 1, 'a');
    end(log, 1, 'abort', { producerEpoch: 1, coordinatorEpoch: 5 });
    const after = (await restart('close')).log;
    const staleEpoch = codeOf(ErrorCode.INVALID_PRODUCER_EPOCH);
    expect(() => end(after, 1, 'commit', { coordinatorEpoch: 5 })).toThrow(staleEpoch);
    expect(() => write(after, 1, 'b', 1)).toThrow(staleEpoch);
    expect(() => end(after, 1, 'commit', { producerEpoch: 1, coordinatorEpoch: 4 })).toThrow(
      codeOf(ErrorCode.TRANSACTION_COORDINATOR_FENCED),
    );
    expect(after.logEndOffset).toBe(2);
    expect(after.activeProducers()).toEqual([
      {
        producerId: 1,
        producerEpoch: 1,
        lastSequence: -1,
        lastTimestamp: NOW_MS,
        coordinatorEpoch: 5,
        currentTxnStartOffset: -1,
      },
    ]);
  });

  it('cannot come from a client, nor can a transactional batch without a producer or a sequence', async () => {
    const { log } = await start();
    const guard = log.guardTransaction(1, 0, -1);
    const producer = { producerId: 1, producerEpoch: 0, isTransactional: true };
    for (const batch of [
      buildMarkerBatch({ ...producer, coordinatorEpoch: 0, isCommit: true }, NOW_MS),
      batchOf(['a'], { ...producer, baseSequence: 0, isControl: true }),
      batchOf(['a'], { isTransactional: true }),
      batchOf(['a'], producer),
    ]) {
      expect(() => log.appendAsLeader(batch, 0, { guard })).toThrow(codeOf(ErrorCode.INVALID_RECORD));
    }
    log.appendAsLeader(batchOf(['a'], producer), 0, { guard, isFromCoordinator: true });
    expect(log.activeProducers()).toMatchObject([{ currentTxnStartOffset: 0, lastSequence: -1 }]);
  });

  it('tells nothing of the sequence of a producer that is otherwise unknown', async () => {
    const { log } = await start();
    end(log, 1, 'commit');
    expect(write(log, 1, 'a', 50).baseOffset).toBe(1);
  });
});

describe('opening a transaction', () => {
  it("needs a guard from after the producer's last marker", async () => {
    const { log, settle } = await start(EXPIRING);
    const append = (guard) => log.appendAsLeader(transactionalBatch(1, 'a', 0), 0, { guard });
    expect(() => append(undefined)).toThrow(invalidState);
    expect(() => append(log.guardTransaction(2, 0, 0))).toThrow(invalidState);
    const early = log.guardTransaction(1, 0, 0);
    end(log, 1, 'abort');
    expect(() => append(early)).toThrow(invalidState);
    await settle(1000);
    expect(() => append(early)).toThrow(invalidState);
    const guard = log.guardTransaction(1, 0, 0);
    end(log, 2, 'abort');
    expect(append(guard).baseOffset).toBe(2);
    expect(log.guardTransaction(1, 0, 1)).toBeUndefined();
    expect(log.guardTransaction(1, 1, 0)).toBeDefined();
  });

  it('lets no batch of a stranger overtake one that is still to be verified', async () => {
    const { log } = await start();
    await commit(log, ['plain']);
    log.guardTransaction(1, 0, 0);
    log.guardTransaction(1, 0, 1);
    expect(() => write(log, 1, 'second', 1)).toThrow(outOfOrder);
    expect([write(log, 1, 'first', 0).baseOffset, write(log, 1, 'second', 1).baseOffset]).toEqual([1, 2]);
  });

  it('takes no batch for the retry of one from an earlier transaction', async () => {
    const { log, restart } = await start();
    for (let count = 0; count < 7; count++) write(log, 1, 'aborted');
    expect(write(log, 1, 'aborted', 6)).toMatchObject({ baseOffset: 6, duplicate: true });
    end(log, 1, 'abort');
    const after = (await restart('close')).log;
    expect(() => write(after, 1, 'new', 6)).toThrow(outOfOrder);
    expect(() => write(after, 1, 'new', 0)).toThrow(outOfOrder);
    write(after, 1, 'new', 7);
    expect(write(after, 1, 'new', 7)).toMatchObject({ baseOffset: 8, duplicate: true });
  });

  it('forgets in time a first batch that never came', async () => {
    const { log, settle } = await start(EXPIRING);
    await commit(log, ['plain']);
    log.guardTransaction(1, 0, 0);
    await settle(1000);
    expect(write(log, 1, 'a', 5).baseOffset).toBe(1);
  });

  it('bars batches outside it, and keeps its producer from expiring', async () => {
    const { log, settle } = await start(EXPIRING);
    write(log, 1, 'a');
    await settle(5000);
    expect(log.oldestTransactionSeenMs).toBe(NOW_MS);
    const plain = batchOf(['b'], { producerId: 1, producerEpoch: 0, baseSequence: 1 });
    expect(() => log.appendAsLeader(plain, 0)).toThrow(invalidState);
    end(log, 1, 'commit');
    await settle(1000);
    expect([log.producerCount, log.oldestTransactionSeenMs]).toEqual([0, Infinity]);
  });
});

describe('the index of aborted transactions', () => {
  const indexFiles = (disk) => namesIn(disk, ORDERS_FOLDER).filter((name) => name.endsWith('.txnindex'));

  /** One long aborted transaction around many short ones, and a committed one at the end. */
  async function withFullFiles(config = {}) {
    const { log, restart } = await start({ config });
    write(log, 1, 'long');
    for (let count = 0; count < 2 * ENTRIES_PER_FILE + 9; count++) {
      write(log, 2, 'short');
      end(log, 2, 'abort');
    }
    end(log, 1, 'abort');
    write(log, 2, 'kept');
    end(log, 2, 'commit');
    await replicate(log);
    return restart('close');
  }

  it('gives just those that overlap a range, by first offset, from files and memory', async () => {
    const { disk, log } = await withFullFiles();
    expect(indexFiles(disk)).toHaveLength(2);
    expect(log.abortedTransactions(512, 514)).toMatchObject([
      { producerId: 1, firstOffset: 0 },
      { producerId: 2, firstOffset: 511, lastOffset: 512 },
      { producerId: 2, firstOffset: 513, lastOffset: 514 },
    ]);
    expect(await readCommitted(log, 5000)).toEqual(['kept']);
  });

  it('is made anew when a read meets a damaged file', async () => {
    const { disk, log, restart } = await withFullFiles();
    disk.writeFile(join(ORDERS_FOLDER, indexFiles(disk)[1]), Buffer.alloc(34));
    expect(await readCommitted(log)).toEqual(['kept']);
    expect(await readCommitted((await restart('close')).log)).toEqual(['kept']);
  });

  it('loses its files with the records that they describe', async () => {
    const { disk, log, settle, restart } = await withFullFiles({ segmentBytes: 10_000 });
    log.advanceLogStartOffset(800);
    await settle(1000);
    expect(indexFiles(disk)).toHaveLength(1);
    log.truncateTo(901);
    expect(indexFiles(disk)).toEqual([]);
    end(log, 1, 'abort');
    await replicate(log);
    const after = (await restart('close')).log;
    expect([after.lastStableOffset, await readCommitted(after)]).toEqual([902, []]);
  });
});

describe('compaction', () => {
  const config = {
    cleanupPolicy: ['compact'],
    segmentBytes: 100,
    minCleanableDirtyRatio: 0,
    deleteRetentionMs: 5000,
  };
  const stored = async (log) =>
    (await allBatches(log))
      .filter((batch) => batchRecordCount(batch) > 0)
      .map((batch) => ({ true: 'commit', false: 'abort' })[readMarker(batch)?.isCommit] ?? 'data');

  it('stops at the last stable offset, and lets no aborted record supersede another', async () => {
    const { log, settle } = await start({ config });
    await commit(log, ['a=1']);
    write(log, 1, 'a=aborted');
    await commit(log, ['b=1', 'b=2', 'c=1']);
    await settle(1000);
    expect(await stored(log)).toHaveLength(5);
    end(log, 1, 'abort');
    await commit(log, ['d=1']);
    await settle(1000);
    expect(await stored(log)).toEqual(['data', 'data', 'data', 'abort', 'data']);
    expect(await readCommitted(log)).toEqual(['a=1', 'b=2', 'c=1', 'd=1']);
    expect(log.abortedTransactions(0, log.logEndOffset)).toEqual([]);
  });

  it('leaves no old snapshot able to reopen a transaction whose marker has gone', async () => {
    const before = await start({ config });
    write(before.log, 1, 'a=aborted');
    const { log, settle } = await before.restart('close');
    end(log, 1, 'abort');
    log.appendAsLeader(batchOf(['b=1']), 0);
    write(log, 2, 'c=1');
    log.highWatermark = 3;
    await settle(1000);
    await settle(5000);
    expect(await stored(log)).toEqual(['data', 'data']);
    log.truncateTo(3);
    expect(log.lastStableOffset).toBe(3);
  });

  it("keeps a copied marker that is due until a pass after this log's own records have gone", async () => {
    const { log, settle } = await start({ config });
    write(log, 1, 'a=aborted');
    const marker = buildMarkerBatch(
      { producerId: 1, producerEpoch: 0, coordinatorEpoch: 0, isCommit: false },
      NOW_MS,
    );
    stampBatch(marker, 1, 0);
    log.appendAsFollower(filterBatch(marker, () => true, NOW_MS));
    await commit(log, ['b=1']);
    await settle(1000);
    expect(await stored(log)).toEqual(['abort', 'data']);
    await settle(1000);
    expect(await stored(log)).toEqual(['data']);
  });

  it('keeps a marker for delete.retention.ms after the last of its records has gone', async () => {
    const { log, settle } = await start({ config });
    write(log, 1, 'a=aborted');
    end(log, 1, 'abort');
    write(log, 1, 'a=1');
    end(log, 1, 'commit');
    await commit(log, ['z=1']);
    await settle(1000);
    await settle(4000);
    expect(await stored(log)).toEqual(['abort', 'data', 'commit', 'data']);
    await settle(1000);
    expect(await stored(log)).toEqual(['data', 'commit', 'data']);
    expect(await readCommitted(log)).toEqual(['a=1', 'z=1']);
    await commit(log, ['a=2', 'y=1']);
    await settle(1000);
    expect(await stored(log)).toEqual(['commit', 'data', 'data', 'data']);
    await settle(5000);
    expect(await stored(log)).toEqual(['data', 'data', 'data']);

    const copy = (await start({ config })).log;
    copy.appendAsFollower(await allBatches(log));
    await replicate(copy);
    expect(await readCommitted(copy)).toEqual(['z=1', 'a=2', 'y=1']);
    expect(copy.activeProducers()).toMatchObject([{ lastSequence: 1, currentTxnStartOffset: -1 }]);
  });
});

describe('an epoch for each transaction', () => {
  const BUMPING = { producerEpoch: 1, transactionVersion: 2 };
  const guardOf = (log: Log, epoch: number) => ({ ...log.guardTransaction(1, epoch, 0), hasOwnEpoch: true });
  const append = (log: Log, epoch: number, sequence: number, guard = guardOf(log, epoch)) =>
    log.appendAsLeader(transactionalBatch(1, 'next', sequence, epoch), 0, { guard });

  it('takes a write that was verified while the marker before was on its way, and no repeat of that marker', async () => {
    const { log } = await start();
    write(log, 1, 'a');
    const guard = guardOf(log, 1);
    end(log, 1, 'commit', BUMPING);
    end(log, 1, 'commit', BUMPING);
    append(log, 1, 0, guard);
    expect(() => end(log, 1, 'commit', BUMPING)).toThrow(codeOf(ErrorCode.INVALID_PRODUCER_EPOCH));
    end(log, 1, 'abort', { ...BUMPING, producerEpoch: 2 });
    await replicate(log);
    expect(await readCommitted(log)).toEqual(['a']);
  });

  it.each([
    [BUMPING, 'INVALID_PRODUCER_EPOCH'],
    [{}, 'CONCURRENT_TRANSACTIONS'],
  ])(
    'refuses a write whose own transaction has ended meanwhile, by a marker of %o',
    async (marker, error) => {
      const { log } = await start();
      const guard = guardOf(log, 0);
      end(log, 1, 'abort', marker);
      expect(() => append(log, 0, 0, guard)).toThrow(codeOf(ErrorCode[error]));
    },
  );

  it('wants sequence 0 of a producer that only a marker has told of', async () => {
    const { log } = await start();
    const guard = guardOf(log, 1);
    end(log, 1, 'abort', BUMPING);
    expect(() => append(log, 1, 1, guard)).toThrow(outOfOrder);
    expect(append(log, 1, 0, guard).baseOffset).toBe(1);
  });
});
