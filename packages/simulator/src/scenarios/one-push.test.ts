// The hazards of having UpdateMetadata as the only order that a broker gets.
import { DeleteTopicsApi } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { findFolder } from '../checkers/segment-files.ts';
import { failDirectory } from '../faults/disk-faults.ts';
import { scenario, TOPIC } from '../test-support/stage.ts';

test(
  'a dead broker blocks no deletion, and brings no old record into the new topic',
  scenario(async (stage, { a, b, c }) => {
    c.crash();
    await stage.client.send(a.brokerId, DeleteTopicsApi, { topics: [{ name: TOPIC }], timeoutMs: 100 });
    expect(stage.state).toBeUndefined();
    await stage.createTopic(TOPIC, [[a, b]]);
    c.start();
    await stage.cluster.untilHealthy();
    expect(stage.hasLogged(/^Set story-0 aside/, c)).toBe(true);
    await stage.reassign([c, a, b]);
    await stage.cluster.untilAtRest();
    await stage.elect(c);
    expect((await stage.client.fetch(TOPIC, 0, 0)).records).toEqual([]);
  }),
);

test(
  'a broker that missed pushes catches up from a snapshot',
  scenario(async (stage, { a, c, controller }) => {
    const heal = stage.cutOneWay(controller, c);
    await stage.createTopic('missed', [[a]]);
    stage.cluster.world.network.resetConnections(controller.host, c.host);
    heal();
    await stage.until(() => stage.brokerOn(c).metadataCache.topic('missed'));
    expect(stage.hasLogged(/will rejoin/)).toBe(false);
  }),
);

test(
  'a delta on another version is refused',
  scenario(async (stage, { a }) => {
    const { state } = stage.brokerOn(a).metadataCache;
    const versions = { baseVersion: state.version + 1, version: state.version + 2 };
    const update = {
      kind: 'delta',
      ...state,
      ...versions,
      deletedTopicIds: [stage.state.topicId],
      topics: [],
      acls: [],
      entities: [],
    } as const;
    expect(await stage.push(a, { update })).toBe('needs-snapshot');
  }),
);

test(
  'a push from an earlier controller is refused',
  scenario(async (stage, { a }) => {
    expect(await stage.push(a, { controllerEpoch: 0 })).toBe('stale-controller-epoch');
  }),
);

test(
  'a lost log is reported, and never served as an empty one',
  scenario(
    async (stage, { a }) => {
      await a.stop();
      a.wipe(findFolder(a.files, '/logs-0', stage.state.topicId, 0)!);
      a.start();
      await stage.until(() => a.broker?.isReady);
      await stage.cluster.sleep(2000);
      expect(stage.brokerOn(a).replicaManager.describe().missing).toHaveLength(1);
      expect(stage.state.leader).toBe(-1);
    },
    { replicationFactor: 1, endsBroken: true },
  ),
);

test(
  'a replica in a failed directory is reported, and another leads',
  scenario(
    async (stage, { a, b }) => {
      const directory = a.logDirectories.find((path) => findFolder(a.files, path, stage.state.topicId, 0))!;
      const mend = failDirectory(stage.cluster, a, directory, 'broken');
      await stage.write();
      expect(stage.state).toMatchObject({ leader: b.brokerId, offlineReplicas: [a.brokerId] });
      mend();
    },
    { logDirectoryCount: 2 },
  ),
);

test(
  'ZooKeeper restored from a backup is refused, and no log is set aside',
  scenario(
    async (stage, { a }) => {
      const { machines, world } = stage.cluster;
      await Promise.all(machines.map((machine) => machine.stop()));
      const backup = world.zookeeper.store.snapshot();
      a.start();
      await stage.until(() => a.broker?.isReady);
      await stage.createTopic('newer', [[a]]);
      await a.stop();
      world.zookeeper.start(backup);
      const refusal = new Promise<Error>((resolve) => (a.onExit = resolve));
      a.start();
      expect((await refusal).message).toMatch(/restored from a backup/);
      expect(stage.hasLogged(/aside/)).toBe(false);
    },
    { endsBroken: true },
  ),
);

test(
  'a new broker that crashes at once does not take its first, empty log for lost',
  scenario(async (stage, { a, b, c }) => {
    await stage.reassign([b, c]);
    await a.stop();
    a.wipe('/logs-0');
    a.maxDiskLatencyMs = 200;
    a.start();
    await stage.until(() => a.broker?.isReady);
    await stage.createTopic('first', [[a]]);
    await stage.until(() => stage.stateOf('first')?.leader === a.brokerId);
    a.crash();
    a.start();
    await stage.cluster.untilHealthy();
    expect(stage.stateOf('first')?.leader).toBe(a.brokerId);
  }),
);
