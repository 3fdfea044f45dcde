// Bugs that Apache Kafka has had, by their numbers in its tracker.
import {
  AlterReplicaLogDirsApi,
  ConfigResourceType,
  DeleteRecordsApi,
  ErrorCode,
  FetchApi,
  IncrementalAlterConfigsApi,
} from '@odradek/protocol';
import { expect, test } from 'vitest';
import { idsOf, scenario, type Stage, TOPIC } from '../test-support/stage.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

async function configureBroker(stage: Stage, { brokerId }: BrokerMachine, name: string, value: string) {
  const resources = [
    { resourceType: ConfigResourceType.BROKER, resourceName: String(brokerId), configs: [{ name, value }] },
  ];
  await stage.client.send(brokerId, IncrementalAlterConfigsApi, { resources });
}

async function fetchAt(stage: Stage, machine: BrokerMachine, fetchOffset: number, currentLeaderEpoch = -1) {
  const topics = [
    {
      topic: TOPIC,
      partitions: [{ partition: 0, fetchOffset, currentLeaderEpoch, partitionMaxBytes: 1000 }],
    },
  ];
  const response = await stage
    .clientOf(machine)
    .sendToAny(FetchApi, { topics, minBytes: 1, maxWaitMs: 5000 });
  return response.responses[0]!.partitions[0]!;
}

/** Gives the leader three records that no follower has. */
async function growTail(stage: Stage, leader: BrokerMachine, followers: BrokerMachine[]) {
  const heal = stage.cut(leader, followers);
  for (let count = 0; count < 3; count++) await stage.writeAt(leader, 1);
  return heal;
}

test(
  'KAFKA-6361: two replicas that take turns to write unreplicated records converge',
  scenario(
    async (stage, { a, b }) => {
      await growTail(stage, a, [b]);
      const reconnectA = stage.isolate(a);
      await stage.until(
        () => stage.state.leader === b.brokerId && stage.logOn(b).latestEpoch === stage.state.leaderEpoch,
      );
      expect(await stage.writeAt(b, 1)).toBe(ErrorCode.NONE);
      stage.isolate(b);
      reconnectA();
      await stage.until(() => stage.state.leader === a.brokerId && a.broker?.isReady);
      await stage.until(() => stage.logOn(a).latestEpoch === stage.state.leaderEpoch);
      expect(await stage.writeAt(a, 1)).toBe(ErrorCode.NONE);
      await stage.finish();
      expect(stage.hasLogged(/^Truncating story-0 from 2 to 1/, b)).toBe(true);
    },
    { replicationFactor: 2 },
  ),
);

test(
  "KAFKA-7128: an outsider that has reached only a new leader's lagging high watermark stays out",
  scenario(
    async (stage, { a, b, c }) => {
      stage.cut(a, [c]);
      stage.delay(b, c, 150);
      await stage.write();
      a.crash();
      await stage.until(() => stage.state.leader === b.brokerId);
      expect([stage.logOn(b).highWatermark, stage.logOn(c).logEndOffset]).toEqual([1, 1]);
      await stage.until(() => stage.state.isr.includes(c.brokerId));
      expect(stage.logOn(c).logEndOffset).toBe(2);
    },
    { overrides: { 'replica.lag.time.max.ms': '600' } },
  ),
);

test(
  'KAFKA-7164: a follower that misses A, B, A still reconciles its log',
  scenario(async (stage, { a, b, c, controller }) => {
    const healLink = stage.cut(a, [b]);
    await stage.writeAt(a, 1);
    await stage.until(() => stage.logOn(c).logEndOffset === 2);
    const inform = stage.cutOneWay(controller, c);
    await stage.elect(b);
    healLink();
    await stage.until(() => stage.logOn(a).logEndOffset === 1);
    await stage.elect(a);
    await stage.writeAt(a, 1);
    inform();
    await stage.until(() => stage.hasLogged(/^Truncating story-0 from 2 to 1/, c));
  }),
);

test(
  'KAFKA-10706: empty epochs of earlier leaders do not stop them from following',
  scenario(async (stage, { a, b, c }) => {
    for (const leader of [b, a, c, b]) await stage.elect(leader);
    await stage.write();
    expect(stage.state.isr).toHaveLength(3);
    for (const follower of [a, c]) expect(stage.logOn(follower).lastBatchEpoch).toBe(stage.state.leaderEpoch);
  }),
);

test(
  'KAFKA-14704: a former leader truncates before it raises its high watermark',
  scenario(async (stage, { a, b, c }) => {
    const heal = await growTail(stage, a, [b, c]);
    await stage.elect(b);
    await stage.write(5);
    heal();
    await stage.until(() => stage.hasLogged(/^Truncating story-0 from 4 to 1; its high watermark was 1/, a));
  }),
);

test(
  "KAFKA-13141: a diverged follower's high offset does not count as progress",
  scenario(
    async (stage, { a, b }) => {
      const heal = await growTail(stage, a, [b]);
      await stage.elect(b);
      stage.delay(b, a, 50);
      const written = stage.writeAt(b, -1);
      await stage.until(() => stage.logOn(b).logEndOffset === 2);
      heal();
      expect(await written).toBe(ErrorCode.NONE);
      expect(stage.logOn(a).lastBatchEpoch).toBe(stage.state.leaderEpoch);
    },
    { replicationFactor: 2 },
  ),
);

test(
  'KAFKA-13207: a diverging answer for a partition that has been removed truncates nothing',
  scenario(async (stage, { a, b, c }) => {
    // This one keeps a's session with b open.
    await stage.createTopic('other', [[b, a]]);
    await stage.cluster.untilAtRest();
    const heal = await growTail(stage, a, [b, c]);
    await stage.elect(b);
    stage.delay(b, a, 200);
    heal();
    // The interrupted fetch returns, and the one that diverges goes out.
    await stage.cluster.sleep(300);
    await stage.reassign([b, c]);
    await stage.cluster.sleep(500);
    expect(stage.logOn(a)).toBeUndefined();
    expect(stage.hasLogged(/^Truncating/, a)).toBe(false);
  }),
);

test(
  "KAFKA-9491: a follower that restarts at the leader's log start leads with a high watermark there",
  scenario(async (stage, { a, c }) => {
    await c.stop();
    await stage.write(4);
    const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, offset: 5 }] }];
    await stage.client.send(a.brokerId, DeleteRecordsApi, { topics, timeoutMs: 1000 });
    c.start();
    await stage.cluster.untilHealthy();
    expect(stage.hasLogged(/starting over at 5/, c)).toBe(true);
    await stage.elect(c);
    expect(stage.logOn(c)).toMatchObject({ logStartOffset: 5, highWatermark: 5 });
  }),
);

test(
  'KAFKA-13091: a shrink of the ISR commits a waiting write with no further traffic',
  scenario(async (stage, { a, b, c }) => {
    stage.pause(c, 'fetcher');
    expect(await stage.writeAt(a, -1)).toBe(ErrorCode.NONE);
    expect(stage.state.isr).toEqual(idsOf([a, b]));
  }),
);

test(
  'KAFKA-9212: during a reassignment, Metadata gives the epoch that the leader accepts',
  scenario(async (stage, { a, b, controller }) => {
    const epochBefore = stage.state.leaderEpoch;
    stage.pause(controller, 'main');

    const partitions = [{ topic: TOPIC, partition: 0, replicas: idsOf([a, b, controller]) }];
    stage.cluster.world.zookeeper.writeByHand({
      type: 'create',
      path: '/admin/reassign_partitions',
      data: JSON.stringify({ version: 1, partitions }),
    });
    await stage.cluster.sleep(50);
    expect(stage.state.addingReplicas).toEqual([controller.brokerId]);
    const { leaderEpoch } = (await stage.clientOf(b).metadata([TOPIC])).topics[0]!.partitions[0]!;
    expect(leaderEpoch).toBeGreaterThan(epochBefore);
    expect(await fetchAt(stage, a, 0, leaderEpoch)).toMatchObject({
      errorCode: ErrorCode.NONE,
      highWatermark: 1,
    });
  }),
);

test(
  'KAFKA-9198: requests that wait at a leader end when it is reassigned away',
  scenario(async (stage, { a, b, c }) => {
    stage.cut(a, [b]);
    const waiting = Promise.all([fetchAt(stage, a, 1), stage.writeAt(a, -1)]);
    await stage.cluster.sleep(20);
    await stage.reassign([b, c]);
    const [fetched, written] = await stage.cluster.within(50, 'the wait', waiting);
    expect(fetched.errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    expect(written).not.toBe(ErrorCode.NONE);
  }),
);

test(
  'KAFKA-13772: in a grown pool, each partition of each source is on its computed thread',
  scenario(async (stage, { a, b, c, controller }) => {
    const sources = [b, c, controller];
    await stage.createTopic(
      'w',
      sources.flatMap((source) => [
        [source, a],
        [source, a],
      ]),
    );
    await configureBroker(stage, a, 'num.replica.fetchers', '2');
    const { threads } = stage.brokerOn(a).replicaManager.describe().replicaFetcherManager;
    // Two partitions in a row hash to different threads of two.
    expect(
      threads.map((thread) => [thread.sourceBrokerId, thread.fetcherId, thread.partitionCount]).sort(),
    ).toEqual(
      idsOf(sources)
        .flatMap((id) => [
          [id, 0, 1],
          [id, 1, 1],
        ])
        .sort(),
    );
  }),
);

test(
  'KAFKA-9654: a move between directories outlasts a change of leader',
  scenario(
    async (stage, { a, b }) => {
      await stage.write(10);
      await configureBroker(stage, a, 'replica.alter.log.dirs.io.max.bytes.per.second', '300');
      const path = a.logDirectories.find(
        (directory) => !stage.logOn(a).directory.endsWith(directory.slice(1)),
      )!;
      await stage.client.send(a.brokerId, AlterReplicaLogDirsApi, {
        dirs: [{ path, topics: [{ name: TOPIC, partitions: [0] }] }],
      });
      await stage.elect(b);
      await stage.write();
      expect(stage.hasLogged(/^Moved/, a)).toBe(false);
      await stage.until(() => stage.hasLogged(/^Moved/, a));
      expect(stage.logOn(a).directory).toContain(path.slice(1));
    },
    { logDirectoryCount: 2 },
  ),
);
