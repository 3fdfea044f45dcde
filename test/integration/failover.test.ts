import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { startJavaProgram } from '../support/java.ts';
import { kcat, kcatReadAll } from '../support/kcat.ts';
import { storedBatches } from '../support/replica-logs.ts';
import { lacks } from '../support/requirements.ts';

/** One for each broker to lead, so that whichever dies takes a leader and two followers with it. */
const PARTITIONS = [0, 1, 2];

let cluster: Awaited<ReturnType<typeof startTestCluster>>;

/** Java's idempotent acks=all producer, counting upwards until it is told to finish. */
async function startProducer(topic: string) {
  const program = new URL('../support/java/CountingProducer.java', import.meta.url);
  const child = await startJavaProgram(program, [
    cluster.bootstrapServers.join(),
    topic,
    String(PARTITIONS.length),
  ]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const lines: string[] = [];
  let stderr = '';
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  child.stderr.on('data', (chunk) => (stderr = (stderr + chunk).slice(-2000)));

  return {
    /** Waits until every partition has taken more records than can have been acknowledged already. */
    async makesProgress() {
      const from = lines.length;
      await eventually(() => {
        for (const partition of PARTITIONS) {
          expect(linesOf(partition, lines.slice(from)).length, stderr).toBeGreaterThan(100);
        }
      }, 60_000);
    },
    /** Returns a line "PARTITION OFFSET VALUE" for each record sent, all of which were acknowledged. */
    async finish() {
      child.stdin.end();
      expect(await closed, stderr).toEqual([0, null]);
      expect(lines.filter((line) => line.startsWith('failed'))).toEqual([]);
      return lines;
    },
  };
}

const linesOf = (partition: number, lines: string[]) =>
  lines.filter((line) => line.startsWith(`${partition} `));

async function expectEachOnceAndInOrder(topic: string, acknowledged: string[]) {
  const read = (await kcatReadAll(cluster.bootstrapServers, topic, '%p %o %s\\n')).split('\n');
  for (const partition of PARTITIONS) {
    const expected = linesOf(partition, acknowledged);
    expect(linesOf(partition, read)).toEqual(expected);
    expect(expected).toEqual(
      expected.map((_, offset) => `${partition} ${offset} ${offset * PARTITIONS.length + partition}`),
    );
  }
}

async function expectThreeEqualReplicas(topic: string) {
  await cluster.waitUntilHealthy();
  const [listed] = JSON.parse(
    (await kcat(cluster.bootstrapServers, ['-L', '-J', '-t', topic])).stdout,
  ).topics;
  expect(listed.partitions.map(({ isrs }) => isrs.length)).toEqual([3, 3, 3]);

  const digest = (batch: Buffer) => createHash('sha1').update(batch).digest('hex');
  for (const partition of PARTITIONS) {
    const [first, ...others] = cluster.brokers.map((broker) =>
      storedBatches(broker, topic, partition).map(digest),
    );
    expect(first).not.toHaveLength(0);
    expect(others).toEqual([first, first]);
  }
}

describe.skipIf(lacks('kcat', 'java'))('under a running idempotent producer', () => {
  beforeAll(async () => {
    const topics = ['one-by-one', 'all-at-once'].map((name) => ({
      name,
      partitions: PARTITIONS.length,
      replicationFactor: 3,
      configs: { 'min.insync.replicas': 2 },
    }));
    cluster = await startTestCluster({ topics });
  });
  afterAll(() => cluster?.close());

  it('kill -9 of a leader, then of the controller, loses and repeats nothing', async () => {
    const topic = 'one-by-one';
    const producer = await startProducer(topic);
    await producer.makesProgress();

    const plainLeader = async () => {
      const { id } = await cluster.controller();
      const leaders = await Promise.all(PARTITIONS.map((partition) => cluster.leader(topic, partition)));
      return leaders.find((leader) => leader.id !== id);
    };
    for (const choose of [plainLeader, () => cluster.controller()]) {
      const victim = await choose();
      await victim.kill();
      await producer.makesProgress();
      expect((await cluster.controller()).id).not.toBe(victim.id);
      await victim.start();
      await cluster.waitUntilHealthy();
      await producer.makesProgress();
    }

    await expectEachOnceAndInOrder(topic, await producer.finish());
    await expectThreeEqualReplicas(topic);
  });

  it('kill -9 of every broker and of ZooKeeper loses and repeats nothing', async () => {
    const topic = 'all-at-once';
    const producer = await startProducer(topic);
    await producer.makesProgress();

    await Promise.all([...cluster.brokers, cluster.zookeeper].map((server) => server.kill()));
    await cluster.zookeeper.start();
    await Promise.all(cluster.brokers.map((broker) => broker.start()));
    await cluster.waitUntilHealthy();
    await producer.makesProgress();

    await expectEachOnceAndInOrder(topic, await producer.finish());
    await expectThreeEqualReplicas(topic);
  });
});
