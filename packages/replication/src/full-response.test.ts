import { expect, it, vi } from 'vitest';
import { FetchSession } from './consumer/fetch-session.ts';
import { LongPoll } from './long-poll.ts';
import { batchOf } from './test-support/test-broker.ts';
import { TestCluster, until } from './test-support/test-cluster.ts';

const PARTITIONS = Array.from({ length: 40 }, (_, partition) => partition);
const VALUE = 'x'.repeat(1000);
/** Two batches fit, with room to spare. */
const RESPONSE_BYTES = 2500;

/** Each partition of broker 1 has one batch, which must be read from disk, and broker 2 has none. */
async function start() {
  const cluster = await TestCluster.start({
    brokers: 2,
    partitions: PARTITIONS.length,
    state: { isr: [1] },
    settings: { replicaFetchResponseMaxBytes: RESPONSE_BYTES },
  });
  cluster.broker(2).manager.fence();
  const logs = PARTITIONS.map((partition) => cluster.broker(1).log(partition));
  for (const log of logs) {
    log.appendAsLeader(batchOf(VALUE), 0);
    log.writeNow();
    log.tail.clear();
  }
  await until(() => expect(logs.map((log) => log.highWatermark)).toEqual(logs.map(() => 1)));
  const spies = logs.map((log) => vi.spyOn(log, 'read'));
  return { cluster, readCount: () => spies.flatMap((spy) => spy.mock.calls).length };
}

it("stops reading once a follower's response is full, so catching up costs no more than the data", async () => {
  const { cluster, readCount } = await start();
  cluster.push();
  for (const partition of PARTITIONS) {
    await until(() => expect(cluster.broker(2).log(partition).logEndOffset).toBe(1));
  }
  expect(readCount()).toBeLessThan(2 * PARTITIONS.length);
});

it("stops reading once a consumer's response is full", async () => {
  const { cluster, readCount } = await start();
  const session = new FetchSession(cluster.broker(1).manager);
  const partitions = PARTITIONS.map((partition) => ({
    partition,
    fetchOffset: 0,
    currentLeaderEpoch: -1,
    lastFetchedEpoch: -1,
    partitionMaxBytes: 1e6,
  }));
  session.update({ topics: [{ topic: 't', partitions }], forgottenTopicsData: [] });
  for (const expected of [
    [0, 1],
    [2, 3],
  ]) {
    const fetched = await session.fetch(new LongPoll(cluster.clock, 0), 1, () => RESPONSE_BYTES);
    expect(fetched.filter(({ records }) => records.length > 0).map((each) => each.partition)).toEqual(
      expected,
    );
  }
  expect(readCount()).toBe(6);
});
