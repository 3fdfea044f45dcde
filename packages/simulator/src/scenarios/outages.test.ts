// The hazards of serving without ZooKeeper. The checker of leases runs throughout.
import {
  DescribeClusterApi,
  DescribeTopicPartitionsApi,
  ErrorCode,
  FindCoordinatorApi,
  MetadataApi,
} from '@odradek/protocol';
import { expect, test } from 'vitest';
import { isServedBy } from '../checkers/lease-checker.ts';
import { SESSION_TIMEOUT_MS, SimulatedCluster } from '../simulated-cluster.ts';
import { scenario, Stage, TOPIC } from '../test-support/stage.ts';
import { GroupsWorkload } from '../workloads/groups.ts';
import { drillOutage } from '../workloads/outage-drill.ts';
import { TransactionsWorkload } from '../workloads/transactions.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

const AT_ONCE_MS = 50;

const serves = (stage: Stage, machine: BrokerMachine): boolean =>
  isServedBy(stage.brokerOn(machine), { topic: TOPIC, partition: 0 });

/** Resolves once every session has lapsed, with the function that ends the outage. */
async function beginOutage({ cluster }: Stage): Promise<() => void> {
  cluster.world.zookeeper.stop();
  await cluster.sleep(SESSION_TIMEOUT_MS);
  return () => cluster.world.zookeeper.start();
}

test(
  'not one write is refused from before an outage until after it, and no epoch changes',
  scenario(async (stage, { a }) => {
    const { cluster } = stage;
    const { version } = stage.brokerOn(a).metadataCache;
    const writeFor = async (durationMs: number): Promise<void> => {
      for (const endMs = cluster.nowMs + durationMs; cluster.nowMs < endMs; await cluster.sleep(40))
        expect([await stage.writeAt(a, 1), await stage.writeAt(a, -1)]).toEqual([0, 0]);
    };
    cluster.world.zookeeper.stop();
    await writeFor(3 * SESSION_TIMEOUT_MS);
    cluster.world.zookeeper.start();
    await writeFor(2 * SESSION_TIMEOUT_MS);
    expect(stage.brokerOn(a).metadataCache.version).toBe(version);
  }),
);

test(
  'transactions go on',
  scenario(async ({ cluster }) => {
    // Transactions commit offsets too, and the topic for those cannot be created without ZooKeeper.
    await new GroupsWorkload(cluster, TOPIC).prepare();
    await drillOutage(cluster, new TransactionsWorkload(cluster));
  }),
);

test(
  'groups form and commit',
  scenario((stage) => drillOutage(stage.cluster, new GroupsWorkload(stage.cluster, TOPIC))),
);

test(
  'a leader stops while a replica is out of reach, and goes on in the same epoch',
  scenario(async (stage, { a, b, controller }) => {
    const end = await beginOutage(stage);
    const heal = stage.cut(a, [b]);
    // Its own timeout is longer, and would be told as such too.
    const startMs = stage.cluster.nowMs;
    expect(await stage.writeAt(a, -1)).toBe(ErrorCode.REQUEST_TIMED_OUT);
    expect(stage.cluster.nowMs - startMs).toBeLessThan(SESSION_TIMEOUT_MS);
    expect(await stage.writeAt(a, 1)).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    heal();
    await stage.write();
    // The broker that holds no replica is not needed.
    controller.crash();
    await stage.cluster.sleep(SESSION_TIMEOUT_MS);
    expect(await stage.writeAt(a, -1)).toBe(ErrorCode.NONE);
    end();
  }),
);

test(
  'a replica that was dead and out of the ISR before the outage is not needed',
  scenario(async (stage, { a, c }) => {
    c.crash();
    await stage.until(() => !stage.brokerOn(a).metadataCache.broker(c.brokerId));
    const end = await beginOutage(stage);
    expect(await stage.writeAt(a, -1)).toBe(ErrorCode.NONE);
    end();
  }),
);

test(
  'it is needed where unclean elections are on',
  scenario(
    async (stage, { a, c }) => {
      c.crash();
      await stage.until(() => !stage.brokerOn(a).metadataCache.broker(c.brokerId));
      const end = await beginOutage(stage);
      expect(await stage.writeAt(a, 1)).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
      end();
    },
    { overrides: { 'unclean.leader.election.enable': 'true' } },
  ),
);

test(
  'a sole replica needs most of the brokers, which would know of a revoked permission',
  scenario(
    async (stage, { a, b, c }) => {
      const end = await beginOutage(stage);
      expect(await stage.writeAt(a, -1)).toBe(ErrorCode.NONE);
      stage.cut(a, [b, c]);
      await stage.until(() => !stage.brokerOn(a).hasCurrentMetadata);
      expect(await stage.writeAt(a, -1)).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
      end();
    },
    { replicationFactor: 1 },
  ),
);

test(
  'a leader that alone has lost ZooKeeper serves until its successor does',
  scenario(async (stage, { a, b }) => {
    stage.cut(a, ['zookeeper']);
    await stage.until(() => stage.hasLogged(/has lapsed/, a));
    expect(serves(stage, a)).toBe(true);
    await stage.until(() => !serves(stage, a));
    expect(await stage.until(() => serves(stage, b))).toBeLessThan(AT_ONCE_MS);
    await stage.until(() => stage.hasLogged(/will rejoin: the other brokers know/, a));
  }),
);

test(
  'a broker that has been replaced hangs up on every question about who serves what',
  scenario(async (stage, { a }) => {
    await new GroupsWorkload(stage.cluster, TOPIC).prepare();
    stage.cut(a, ['zookeeper']);
    await stage.until(() => stage.hasLogged(/will rejoin: the other brokers know/, a));
    for (const [api, request] of [
      [MetadataApi, { topics: null }],
      [DescribeClusterApi, {}],
      [DescribeTopicPartitionsApi, { topics: [] }],
      [FindCoordinatorApi, { coordinatorKeys: ['g'] }],
    ]) {
      await expect(stage.clientOf(a).sendToAny(api, request), api.name).rejects.toThrow(/closed/);
    }
  }),
);

test(
  'a majority without ZooKeeper yields to the one replica that has it',
  scenario(async (stage, { a, b, c, controller }) => {
    for (const machine of [a, b, controller]) stage.cut(machine, ['zookeeper', c]);
    await stage.until(() => serves(stage, c));
    expect([stage.brokerOn(a).hasCurrentMetadata, serves(stage, a)]).toEqual([true, false]);
  }),
);

test(
  'a leader on a ZooKeeper follower that has lost its ensemble does not trust its reads',
  scenario(async (stage, { a, b, c, controller }) => {
    const notice = stage.cluster.world.zookeeper.strand(a.host);
    stage.cut(a, [b, c, controller]);
    await stage.until(() => !serves(stage, a));
    expect(serves(stage, b)).toBe(false);
    notice();
  }),
);

test(
  'a grantor that crashes and comes back keeps the promise that it has forgotten',
  scenario(
    async (stage, { a, b, c, controller }) => {
      stage.cut(a, ['zookeeper']);
      await stage.until(() => stage.hasLogged(/has lapsed/, a));
      expect(serves(stage, a)).toBe(true);
      stage.cut(a, [b, c, controller]);
      // Only the grantor that succeeds it may hold the push back.
      stage.cluster.world.zookeeper.expireSessionsOf(a.host);
      await stage.until(() => stage.state.leader === b.brokerId);
      b.crash();
      b.start();
      await stage.until(() => b.broker && serves(stage, b));
      expect(stage.hasLogged(/any lease from before the crash/, b)).toBe(true);
    },
    // A sole replica that has not yet synced would wait for the other one instead.
    {
      replicationFactor: 2,
      overrides: { 'min.insync.replicas': '1', 'log.flush.sole.replica.enable': 'false' },
    },
  ),
);

test('the only broker that a cluster has ever had leads at once after a crash', async () => {
  const cluster = new SimulatedCluster({ seed: 1, brokerCount: 1 });
  await cluster.run(async () => {
    const stage = new Stage(cluster);
    const [only] = cluster.machines;
    await stage.createTopic(TOPIC, [[only]]);
    await stage.write();
    only.crash();
    only.start();
    await stage.until(() => only.broker && serves(stage, only));
    expect(stage.hasLogged(/any lease from before the crash/)).toBe(false);
  });
});

test(
  'after an outage a crash is handled at once again',
  scenario(async (stage, { a, b }) => {
    (await beginOutage(stage))();
    const { machines } = stage.cluster;
    await stage.until(() => machines.every((machine) => stage.hasLogged(/has outlasted/, machine)));
    await stage.cluster.sleep(5);
    a.crash();
    expect(await stage.until(() => serves(stage, b))).toBeLessThan(AT_ONCE_MS);
  }),
);

test(
  'a link that was cut only during the outage evicts nobody afterwards',
  scenario(async (stage, { a, controller }) => {
    const end = await beginOutage(stage);
    const heal = stage.cut(a, [controller]);
    await stage.cluster.sleep(3 * SESSION_TIMEOUT_MS);
    heal();
    await stage.cluster.sleep(SESSION_TIMEOUT_MS);
    end();
    await stage.cluster.sleep(SESSION_TIMEOUT_MS);
    expect(stage.hasLogged(/^Evicted|will rejoin/)).toBe(false);
  }),
);

test.each([0.4, 0.6, 0.8])('an outage that follows another by %d timeouts ends no registration', (gap) =>
  scenario(async (stage) => {
    const { cluster } = stage;
    const end = await beginOutage(stage);
    await cluster.sleep(2 * SESSION_TIMEOUT_MS);
    end();
    await cluster.sleep(gap * SESSION_TIMEOUT_MS);
    for (const machine of cluster.machines) stage.cut(machine, ['zookeeper']);
    await cluster.sleep(3 * SESSION_TIMEOUT_MS);
    expect(stage.hasLogged(/will rejoin/)).toBe(false);
  })(),
);

test(
  'a shutdown does not wait for ZooKeeper',
  scenario(async (stage, { controller }) => {
    const end = await beginOutage(stage);
    await stage.cluster.within(SESSION_TIMEOUT_MS, 'the shutdown', controller.stop());
    end();
  }),
);

test(
  'a backup that holds the sessions is refused all the same',
  scenario(
    async (stage, { a }) => {
      const { machines, world } = stage.cluster;
      const backup = world.zookeeper.store.snapshot();
      await stage.createTopic('newer', [[a]]);
      await beginOutage(stage);
      const exits = machines.map((machine) => new Promise<Error>((resolve) => (machine.onExit = resolve)));
      world.zookeeper.start(backup);
      for (const { message } of await Promise.all(exits)) expect(message).toMatch(/restored from a backup/);
    },
    { endsBroken: true },
  ),
);
