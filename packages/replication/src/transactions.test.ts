import { expect, it } from 'vitest';
import { buildBatch, ErrorCode, IsolationLevel, ListOffsetsTimestamp, splitBatches } from '@odradek/protocol';
import { FetchSessionCache } from './consumer/fetch-session-cache.ts';
import { offsetForTimestamp } from './partition/offset-lookup.ts';
import type { TestBroker } from './test-support/test-broker.ts';
import { TestCluster, until } from './test-support/test-cluster.ts';

const { READ_COMMITTED, READ_UNCOMMITTED } = IsolationLevel;
const LATER_MS = 1_800_000_000_000;

const batchOf = (producerId: number, baseSequence: number) =>
  buildBatch([{ value: Buffer.from('v') }], {
    producerId,
    producerEpoch: 0,
    baseSequence,
    isTransactional: true,
    timestamp: LATER_MS,
  });
const committed = (broker: TestBroker, { lastOffset }) =>
  broker.leader().awaitCommitted(lastOffset + 1, 3_600_000);
const write = (broker: TestBroker, producerId: number, sequence = 0) =>
  committed(
    broker,
    broker
      .leader()
      .append(batchOf(producerId, sequence), -1, broker.leader().guardTransaction(producerId, 0)),
  );
const end = (broker: TestBroker, producerId: number, isCommit: boolean) =>
  committed(
    broker,
    broker.leader().appendMarker({ producerId, producerEpoch: 0, coordinatorEpoch: 0, isCommit }),
  );

/** Fetches of partition 0 in one session, each summed up. */
function consumerOf({ platform, manager }: TestBroker) {
  const cache = new FetchSessionCache({ platform, replicaManager: manager, maxSessions: 1 });
  let [sessionId, sessionEpoch] = [0, 0];
  return async (fetchOffset: number | undefined, rest = {}) => {
    const partitions = [
      { partition: 0, fetchOffset, currentLeaderEpoch: -1, lastFetchedEpoch: -1, partitionMaxBytes: 1e6 },
    ];
    const topics = fetchOffset === undefined ? [] : [{ topic: 't', partitions }];
    const defaults = {
      maxWaitMs: 0,
      minBytes: 1,
      maxBytes: 1e6,
      isolationLevel: READ_COMMITTED,
      forgottenTopicsData: [],
    };
    const request = { ...defaults, sessionId, sessionEpoch: sessionEpoch++, topics, ...rest };
    const result = await cache.fetch(request, { onClose: () => () => undefined });
    ({ sessionId } = result);
    const [fetched] = result.partitions;
    return (
      fetched && {
        stable: fetched.lastStableOffset,
        batches: [...splitBatches(Buffer.concat(fetched.records))].length,
        aborted: fetched.abortedTransactions?.map(({ producerId }) => producerId),
      }
    );
  };
}

it('holds a read_committed fetch until the marker, and lists the aborts among what it returns', async () => {
  const broker = (await TestCluster.start({ brokers: 1 })).broker(1);
  const fetch = consumerOf(broker);
  await write(broker, 1);
  expect(await fetch(0)).toEqual({ stable: 0, batches: 0 });
  expect(await fetch(undefined)).toBeUndefined();
  expect(await fetch(undefined, { isolationLevel: READ_UNCOMMITTED })).toEqual({ stable: 0, batches: 1 });

  const waiting = fetch(undefined, { maxWaitMs: 60_000 });
  await write(broker, 2);
  await end(broker, 2, false);
  await end(broker, 1, false);
  expect(await waiting).toEqual({ stable: 4, batches: 4, aborted: [1, 2] });
  expect(await fetch(0, { maxBytes: 1 })).toEqual({ stable: 4, batches: 1, aborted: [1] });
  expect(await fetch(3)).toEqual({ stable: 4, batches: 1, aborted: [1] });
});

it('ends ListOffsets at the last stable offset, and shows a transaction that hangs in the metrics', async () => {
  const cluster = await TestCluster.start({ brokers: 1, settings: { transactionMaxTimeoutMs: 1000 } });
  const broker = cluster.broker(1);
  const offsets = (isolationLevel: number) =>
    Promise.all(
      [ListOffsetsTimestamp.LATEST, LATER_MS, ListOffsetsTimestamp.MAX_TIMESTAMP].map(
        async (timestamp) => (await offsetForTimestamp(broker.leader(), timestamp, isolationLevel))?.offset,
      ),
    );
  const metrics = () =>
    Promise.all(
      ['laststableoffsetlag', 'partitionswithlatetransactionscount', 'produceridcount'].map((name) =>
        broker.metric(name),
      ),
    );
  await broker.produce('plain');
  await write(broker, 1);
  expect(await offsets(READ_COMMITTED)).toEqual([1, undefined, undefined]);
  expect(await offsets(READ_UNCOMMITTED)).toEqual([2, 1, 1]);
  expect(await metrics()).toEqual([1, 0, 1]);
  await cluster.clock.advance(301_001);
  expect(await metrics()).toEqual([1, 1, 1]);
  await end(broker, 1, true);
  expect(await offsets(READ_COMMITTED)).toEqual([3, 1, 1]);
  expect(await metrics()).toEqual([NaN, 0, 1]);
});

it('carries transactions to a new leader, and drops a marker and a guard of the old', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  const [first, second] = [cluster.broker(1), cluster.broker(2)];
  await write(first, 1);
  await end(first, 1, false);
  await write(first, 2);
  const guard = first.leader().guardTransaction(3, 0);
  cluster.elect(2).push(2);
  const lost = end(first, 2, false);
  await first.log().whenWritten();
  expect(first.log().lastStableOffset).toBe(2);
  cluster.push(1);
  expect(await lost).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);

  expect(second.leader().guardTransaction(2, 0)).toBeUndefined();
  await write(second, 2, 1);
  await end(second, 2, true);
  cluster.elect(1).push();
  await until(() => expect(first.log().lastStableOffset).toBe(5));
  expect(first.log().abortedTransactions(0, 5)).toMatchObject([{ producerId: 1 }]);
  expect(() => first.leader().append(batchOf(3, 0), -1, guard)).toThrow(
    expect.objectContaining({ code: ErrorCode.NOT_LEADER_OR_FOLLOWER }),
  );
});
