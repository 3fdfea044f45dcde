import { deferred, ManualClock, silentLogger } from '@odradek/platform';
import { buildBatch, ErrorCode, errorName, KafkaError, type TransactionVersion } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { InternalLog } from '../runtime/internal-log.ts';
import { FakePartition } from '../test-support/fake-partition.ts';
import { transactionRecord } from './records.ts';
import { WRITE_RETRY_MS } from './transaction-driver.ts';
import { MARKER_WAIT_MS, TransactionShard } from './transaction-shard.ts';
import { LAST_PRODUCER_EPOCH } from './transitions.ts';

const ID = 'billing';
const TIMEOUT_MS = 60_000;
const COMMIT_TIMEOUT_MS = 5000;
const ORDERS = { topic: 'orders', partition: 0 };
const REFUNDS = { topic: 'refunds', partition: 1 };

/** One partition's coordinator. Markers arrive at once, unless `markerGate` is set. */
async function start() {
  const clock = new ManualClock();
  const partition = new FakePartition(clock);
  const counts = { committed: 0, committedInVersion2: 0, aborted: 0, timedOut: 0 };
  let nextProducerId = 100;
  const test = {
    clock,
    partition,
    counts,
    markers: [],
    markerGate: undefined as Promise<void> | undefined,
    shard: undefined as TransactionShard,
    log: undefined as InternalLog,
    async failOver() {
      test.log?.close();
      test.shard?.close();
      partition.leaderEpoch += 1;
      const replicaManager = { leaderPartition: () => partition };
      test.log = new InternalLog({ clock, replicaManager, commitTimeoutMs: COMMIT_TIMEOUT_MS }, 0);
      const markerSender = {
        async send(marker, partitions) {
          test.markers.push({ ...marker, partitions });
          await test.markerGate;
        },
        cancel() {},
      };
      const newProducerId = async () => nextProducerId++;
      test.shard = new TransactionShard(
        { clock, logger: silentLogger, markerSender, counts, newProducerId },
        test.log,
      );
      await test.log.load(test.shard);
      test.shard.activate();
    },
    async init(from = { producerId: -1, producerEpoch: -1 }) {
      const request = { ...from, transactionalId: ID, transactionTimeoutMs: TIMEOUT_MS };
      return { transactionalId: ID, ...(await test.shard.initProducer(request)) };
    },
    async begin() {
      const producer = await test.init();
      await test.shard.addPartitions(producer, [ORDERS]);
      return producer;
    },
    async end(producer, isCommit: boolean, transactionVersion: TransactionVersion = 1) {
      const next = await test.shard.endTransaction({ ...producer, isCommit, transactionVersion });
      return { transactionalId: ID, ...next };
    },
    async state() {
      await clock.advance(0);
      return test.shard.transactions()[0]?.state;
    },
    async storeEpoch(producerEpoch: number) {
      await test.init();
      test.log.append([transactionRecord(ID, { ...test.shard.transactions()[0], producerEpoch })]);
      return { transactionalId: ID, producerId: 100, producerEpoch };
    },
  };
  await test.failOver();
  return test;
}

const outcomeOf = (request: Promise<unknown>) =>
  request.then(
    () => 'NONE',
    (error) => (error instanceof KafkaError ? errorName(error.code) : Promise.reject(error)),
  );

describe('a transaction', () => {
  it.each([
    [true, 'CompleteCommit'],
    [false, 'CompleteAbort'],
  ])('gets a marker in each partition, and its decision is final (commit: %s)', async (isCommit, state) => {
    const test = await start();
    const producer = await test.begin();
    await test.shard.addPartitions(producer, [REFUNDS, ORDERS]);
    await test.end(producer, isCommit);
    expect(await test.state()).toBe(state);
    expect(await outcomeOf(test.end(producer, isCommit))).toBe('NONE');
    expect(await outcomeOf(test.end(producer, !isCommit))).toBe('INVALID_TXN_STATE');
    await test.clock.advance(2 * TIMEOUT_MS);
    expect(test.markers).toMatchObject([
      { producerId: 100, producerEpoch: 0, coordinatorEpoch: 1, isCommit, partitions: [ORDERS, REFUNDS] },
    ]);
  });

  it('is untouched by any request that is refused', async () => {
    const test = await start();
    const zombie = await test.init();
    expect(await outcomeOf(test.end(zombie, false))).toBe('INVALID_TXN_STATE');
    const producer = await test.begin();
    const before = test.shard.transactions();
    for (const [impostor, error] of [
      [zombie, 'PRODUCER_FENCED'],
      [{ ...producer, producerEpoch: 2 }, 'PRODUCER_FENCED'],
      [{ ...producer, producerId: 7 }, 'INVALID_PRODUCER_ID_MAPPING'],
      [{ ...producer, transactionalId: 'other' }, 'INVALID_PRODUCER_ID_MAPPING'],
    ]) {
      expect(await outcomeOf(test.shard.addPartitions(impostor, [REFUNDS]))).toBe(error);
      expect(await outcomeOf(test.end(impostor, true))).toBe(error);
      expect(await test.shard.verify(impostor, [ORDERS])).toEqual([ErrorCode[error]]);
    }
    expect(await outcomeOf(test.init(zombie))).toBe('PRODUCER_FENCED');
    await test.failOver();
    expect(test.shard.transactions()).toEqual(before);
  });

  it('holds the next one until its markers are written, but not for ever, and verifies nothing meanwhile', async () => {
    const test = await start();
    const producer = await test.begin();
    expect(await test.shard.verify(producer, [ORDERS, REFUNDS])).toEqual([
      0,
      ErrorCode.TRANSACTION_ABORTABLE,
    ]);
    const gate = deferred();
    test.markerGate = gate.promise;
    await test.end(producer, true);
    expect(await test.shard.verify(producer, [ORDERS])).toEqual([ErrorCode.CONCURRENT_TRANSACTIONS]);
    const tooEarly = outcomeOf(test.shard.addPartitions(producer, [REFUNDS]));
    await test.clock.advance(MARKER_WAIT_MS);
    expect(await tooEarly).toBe('CONCURRENT_TRANSACTIONS');

    const next = test.shard.addPartitions(producer, [REFUNDS]);
    gate.resolve();
    await next;
    expect(await test.shard.verify(producer, [ORDERS, REFUNDS])).toEqual([
      ErrorCode.TRANSACTION_ABORTABLE,
      0,
    ]);
  });

  it('is aborted at its timeout, which neither more partitions nor a failover extend', async () => {
    const test = await start();
    const producer = await test.begin();
    await test.clock.advance(TIMEOUT_MS - 1);
    await test.shard.addPartitions(producer, [REFUNDS]);
    await test.failOver();
    expect(await test.state()).toBe('Ongoing');
    await test.clock.advance(1);
    expect(await test.state()).toBe('CompleteAbort');
    expect(test.markers).toMatchObject([{ producerEpoch: 1, isCommit: false }]);
    expect(await outcomeOf(test.end(producer, true))).toBe('PRODUCER_FENCED');
    expect(test.counts).toEqual({ committed: 0, committedInVersion2: 0, aborted: 1, timedOut: 1 });
  });

  it('times out once the log takes writes again', async () => {
    const test = await start();
    await test.begin();
    test.partition.appendError = ErrorCode.NOT_ENOUGH_REPLICAS;
    await test.clock.advance(TIMEOUT_MS + 3 * WRITE_RETRY_MS);
    expect(await test.state()).toBe('Ongoing');
    test.partition.appendError = undefined;
    await test.clock.advance(WRITE_RETRY_MS);
    expect(await test.state()).toBe('CompleteAbort');
  });
});

describe('version 2', () => {
  it.each([true, false])(
    'ends an epoch with its transaction, and knows a retry (commit: %s)',
    async (isCommit) => {
      const test = await start();
      const first = await test.begin();
      test.markerGate = deferred().promise;
      const second = await test.end(first, isCommit, 2);
      expect(second).toEqual({ ...first, producerEpoch: 1 });
      for (const stage of ['decided', 'completed by a successor']) {
        expect(await test.end(first, isCommit, 2), stage).toEqual(second);
        expect(await outcomeOf(test.end(first, !isCommit, 2)), stage).toBe('INVALID_TXN_STATE');
        expect(await outcomeOf(test.shard.addPartitions(first, [REFUNDS], 2)), stage).toBe('PRODUCER_FENCED');
        test.markerGate = undefined;
        await test.failOver();
        await test.state();
      }
      expect(test.markers.at(-1)).toMatchObject({ producerEpoch: 1, isCommit, transactionVersion: 2 });
      expect(test.counts.committedInVersion2).toBe(isCommit ? 1 : 0);

      await test.shard.addPartitions(second, [REFUNDS], 2);
      expect(await outcomeOf(test.end(first, isCommit, 2))).toBe('PRODUCER_FENCED');
      expect(await test.state()).toBe('Ongoing');
    },
  );

  it('aborts what has not begun, once the markers before are written, and does not commit it', async () => {
    const test = await start();
    const first = await test.init();
    expect(await outcomeOf(test.end(first, true, 2))).toBe('INVALID_TXN_STATE');
    const second = await test.end(first, false, 2);
    await test.shard.addPartitions(second, [ORDERS], 2);
    const gate = deferred();
    test.markerGate = gate.promise;
    const third = await test.end(second, true, 2);
    const aborting = test.end(third, false, 2);
    expect(await test.state()).toBe('PrepareCommit');
    gate.resolve();
    expect(await aborting).toMatchObject({ producerEpoch: 3 });
    expect(test.markers.map(({ partitions }) => partitions)).toEqual([[], [ORDERS], []]);
  });

  it.each([0, LAST_PRODUCER_EPOCH])('lets a producer carry on after a timeout at epoch %i', async (epoch) => {
    for (const how of ['abort', 'InitProducerId']) {
      const test = await start();
      const producer = await test.storeEpoch(epoch);
      await test.shard.addPartitions(producer, [ORDERS], 2);
      await test.clock.advance(TIMEOUT_MS);
      expect(await outcomeOf(test.end(producer, true, 2))).toBe('INVALID_TXN_STATE');
      const recover = () => (how === 'abort' ? test.end(producer, false, 2) : test.init(producer));
      const next = await recover();
      expect(next.producerEpoch, how).toBe(epoch === 0 ? 1 : 0);
      expect(await recover(), how).toEqual(next);
      await test.shard.addPartitions(next, [ORDERS], 2);
    }
  });

  it('gives a new producer id for the last epoch, which waits for the markers of the old one', async () => {
    const test = await start();
    const last = await test.storeEpoch(LAST_PRODUCER_EPOCH);
    await test.shard.addPartitions(last, [ORDERS], 2);
    const gate = deferred();
    test.markerGate = gate.promise;
    const renewed = await test.end(last, true, 2);
    expect(renewed).toMatchObject({ producerId: 101, producerEpoch: 0 });
    await test.failOver();
    expect(await test.end(last, true, 2)).toEqual(renewed);
    const aborting = test.end(renewed, false, 2);
    expect(await test.state()).toBe('PrepareCommit');
    gate.resolve();
    expect(await aborting).toMatchObject({ producerId: 101, producerEpoch: 1 });
    expect(test.markers[1]).toMatchObject({ producerId: 100, producerEpoch: 32_767, isCommit: true });
  });

  it("takes no earlier epoch for a retry if it was another's, or ended otherwise", async () => {
    const test = await start();
    const first = await test.init();
    const bumped = await test.init(first);
    await test.shard.addPartitions(bumped, [ORDERS]);
    await test.end(bumped, true);
    expect(await outcomeOf(test.end(first, true, 2))).toBe('PRODUCER_FENCED');
    await test.shard.addPartitions(bumped, [ORDERS], 2);
    await test.init();
    expect(await outcomeOf(test.end(bumped, false, 2))).toBe('PRODUCER_FENCED');
  });
});

describe('InitProducerId', () => {
  it('aborts the open transaction at a higher epoch, and gives the later of two successors the last word', async () => {
    const test = await start();
    await test.begin();
    expect(await Promise.all([test.init(), test.init()])).toMatchObject([
      { producerEpoch: 2 },
      { producerEpoch: 3 },
    ]);
    expect(test.markers).toMatchObject([{ producerEpoch: 1, isCommit: false }]);
  });

  it('answers the retry of a bump alike, after a failover too, until another producer starts', async () => {
    const test = await start();
    const first = await test.init();
    const bumped = await test.init(first);
    await test.shard.addPartitions(bumped, [ORDERS]);
    await test.failOver();
    expect([bumped.producerEpoch, await test.init(first), await test.state()]).toEqual([
      1,
      bumped,
      'Ongoing',
    ]);
    await test.init();
    expect(await outcomeOf(test.init(first))).toBe('PRODUCER_FENCED');
    expect(await outcomeOf(test.init(bumped))).toBe('PRODUCER_FENCED');
  });

  it.each(['idle', 'busy'])('replaces the producer id when its epochs are used up (%s)', async (activity) => {
    const test = await start();
    const exhausted = await test.storeEpoch(LAST_PRODUCER_EPOCH);
    if (activity === 'busy') await test.shard.addPartitions(exhausted, [ORDERS]);
    const renewed = await test.init(exhausted);
    expect(renewed).toMatchObject({ producerId: 101, producerEpoch: 0 });
    expect(await test.init(exhausted)).toEqual(renewed);
    expect(test.markers).toMatchObject(
      activity === 'busy' ? [{ producerId: 100, producerEpoch: 32_767 }] : [],
    );
  });

  it('replaces the producer id when the abort takes the last epoch', async () => {
    const test = await start();
    await test.shard.addPartitions(await test.storeEpoch(LAST_PRODUCER_EPOCH - 1), [ORDERS]);
    expect(await test.init()).toMatchObject({ producerId: 101, producerEpoch: 0 });
  });
});

describe('a coordinator', () => {
  it('neither sends a marker nor answers before its decision is replicated', async () => {
    const test = await start();
    const producer = await test.begin();
    test.partition.isReplicating = false;
    const ending = outcomeOf(test.end(producer, true));
    await test.clock.advance(COMMIT_TIMEOUT_MS);
    expect([await ending, test.markers]).toEqual(['COORDINATOR_NOT_AVAILABLE', []]);
    test.partition.replicate();
    await test.clock.advance(WRITE_RETRY_MS);
    expect(await test.state()).toBe('CompleteCommit');
  });

  it.each([true, false])('does not answer from memory once it is cut off (commit: %s)', async (isCommit) => {
    const test = await start();
    const producer = await test.begin();
    await test.end(producer, true);
    await test.state();
    test.partition.isReplicating = false;
    const ending = outcomeOf(test.end(producer, isCommit));
    await test.clock.advance(COMMIT_TIMEOUT_MS);
    expect(await ending).toBe('COORDINATOR_NOT_AVAILABLE');
  });

  it('refuses nothing that its successor may have granted, once it is cut off', async () => {
    const test = await start();
    await test.init();
    const producer = await test.begin();
    const renewed = { ...producer, producerId: 101, producerEpoch: 0 };
    for (const ask of [
      () => test.shard.verify(producer, [ORDERS, REFUNDS]),
      () => test.shard.verify({ ...producer, producerEpoch: 2 }, [ORDERS]),
      () => test.shard.verify({ ...producer, transactionalId: 'other' }, [ORDERS]),
      () => test.init(renewed),
    ]) {
      test.partition.replicate();
      test.partition.isReplicating = false;
      const answer = outcomeOf(ask());
      await test.clock.advance(COMMIT_TIMEOUT_MS);
      expect(await answer).toBe('COORDINATOR_NOT_AVAILABLE');
    }
  });

  it('writes nothing to verify a partition that was added, or to refuse a zombie', async () => {
    const test = await start();
    const zombie = await test.init();
    const producer = await test.begin();
    const { logEndOffset } = test.partition.log;
    expect(await test.shard.verify(producer, [ORDERS])).toEqual([ErrorCode.NONE]);
    expect(await test.shard.verify(zombie, [ORDERS])).toEqual([ErrorCode.PRODUCER_FENCED]);
    expect(test.partition.log.logEndOffset).toBe(logEndOffset);
  });

  it('finishes what its predecessor had decided, at its own epoch', async () => {
    const test = await start();
    const producer = await test.begin();
    test.markerGate = deferred().promise;
    await test.end(producer, true);
    const held = outcomeOf(test.shard.addPartitions(producer, [REFUNDS]));
    expect(await test.state()).toBe('PrepareCommit');
    test.markerGate = undefined;
    await test.failOver();
    expect([await held, await test.state()]).toEqual(['NOT_COORDINATOR', 'CompleteCommit']);
    expect(test.markers.at(-1)).toMatchObject({ coordinatorEpoch: 2, isCommit: true, partitions: [ORDERS] });
  });

  it('forgets an idle id, and never an open transaction', async () => {
    const test = await start();
    const producer = await test.begin();
    await test.clock.advance(1000);
    test.shard.expire(1000);
    await test.end(producer, true);
    await test.clock.advance(999);
    test.shard.expire(1000);
    expect(await test.state()).toBe('CompleteCommit');
    await test.clock.advance(1);
    test.shard.expire(1000);
    await test.failOver();
    expect(await outcomeOf(test.shard.describe(ID))).toBe('TRANSACTIONAL_ID_NOT_FOUND');
    expect(await test.init(producer)).toMatchObject({ producerId: 101, producerEpoch: 0 });
  });

  it('refuses to load a record of a newer version', async () => {
    const test = await start();
    const { key } = transactionRecord(ID, undefined);
    test.partition.append(buildBatch([{ key, value: Buffer.of(0, 2, 0, 0) }], { timestamp: 0 }));
    await expect(test.failOver()).rejects.toThrow(/TransactionLogValue/);
  });
});
