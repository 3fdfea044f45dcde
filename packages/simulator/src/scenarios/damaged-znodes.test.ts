// A znode that is garbled or deleted by hand, under a running controller and at a cold start.
import { Group } from '@odradek/client';
import { AlterUsers, CreateAcls, isConfigUnreadable, NO_LEADER } from '@odradek/metadata';
import {
  CreateTopicsApi,
  DeleteTopicsApi,
  IncrementalAlterConfigsApi,
  InitProducerIdApi,
} from '@odradek/protocol';
import { ZnodePath } from '@odradek/zookeeper';
import { describe, expect, test } from 'vitest';
import { findFolder, readRecords } from '../checkers/segment-files.ts';
import { excuseUnreadableZnodes } from '../faults/znode-faults.ts';
import { idsOf, scenario, type Stage, TOPIC } from '../test-support/stage.ts';
import { COMPACTED } from '../workloads/topics.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

const OTHER = 'other';
const STATE = ZnodePath.partitionState(TOPIC, 0);
const DELETED = 'nothing';
const WRONG_SHAPE =
  '{"version":1,"topic_id":1,"partitions":{},"leader":1,"isr":"all","config":{"a":1},"brokers":[1]}';

const ACL = {
  resourceType: 'Topic',
  patternType: 'Literal',
  resourceName: 't',
  principal: 'User:eve',
  host: '*',
  operation: 'Read',
  permissionType: 'Deny',
} as const;

const TOPIC_HARMS = [
  [STATE, '{oops'],
  [STATE, '{"controller_epoch":1,"leader":9,"leader_epoch":0,"isr":[9]}'],
  [STATE, DELETED],
  [ZnodePath.partition(TOPIC, 0), DELETED],
  [ZnodePath.partitions(TOPIC), DELETED],
  [ZnodePath.topic(TOPIC), WRONG_SHAPE],
  [ZnodePath.topic(TOPIC), DELETED],
  [ZnodePath.topicConfig(TOPIC), WRONG_SHAPE],
  [ZnodePath.topicConfig(TOPIC), DELETED],
] as const;

const CLUSTER_HARMS = [
  ...[
    ZnodePath.liveBrokers,
    ZnodePath.metadataVersion,
    ZnodePath.controllerEpoch,
    ZnodePath.clusterId,
  ].flatMap((path) => [
    [path, WRONG_SHAPE],
    [path, DELETED],
  ]),
  [ZnodePath.secret, '{oops'],
  [ZnodePath.format, '{oops'],
  [ZnodePath.format, DELETED],
  [ZnodePath.brokerIds, DELETED],
  ['/admin', DELETED],
] as const;

function harm({ cluster }: Stage, path: string, data: string): void {
  excuseUnreadableZnodes(cluster);
  const { damage } = cluster.world.zookeeper;
  if (data === DELETED) damage.delete(path);
  else damage.garble(path, data);
}

/** Until every broker serves again. */
async function restartAll(stage: Stage, whileDown: () => void): Promise<void> {
  const { machines } = stage.cluster;
  for (const machine of machines) machine.crash();
  await stage.until(() => machines.every((machine) => stage.epochOf(machine) === undefined));
  whileDown();
  for (const machine of machines) machine.start();
  await stage.until(() => machines.every(({ broker }) => broker?.isReady));
}

const leaderIn = (stage: Stage, machine: BrokerMachine, topic: string) =>
  stage.brokerOn(machine).metadataCache.topic(topic)?.partitions[0]?.leader;

const logCount = (stage: Stage) =>
  stage.cluster.machines
    .flatMap((machine) => [...stage.brokerOn(machine).logManager.allLogs()])
    .filter(({ topic }) => topic === TOPIC).length;

describe('under a running controller', () => {
  test.for(TOPIC_HARMS)('%s holding %s is rebuilt, and holds up no failover', ([path, data]) =>
    scenario(async (stage, { a, b, c }) => {
      await stage.createTopic(OTHER, [[a, b, c]]);
      await stage.elect(b);
      await stage.elect(a);
      const before = stage.state;
      harm(stage, path, data);
      a.crash();
      await stage.until(
        () => leaderIn(stage, b, TOPIC) === b.brokerId && leaderIn(stage, b, OTHER) === b.brokerId,
      );
      expect(stage.state).toMatchObject({
        leaderEpoch: before.leaderEpoch + 1,
        partitionEpoch: before.partitionEpoch + 1,
      });
      await stage.heal();
      await restartAll(stage, () => undefined);
      expect(stage.hasLogged(/unreadable/)).toBe(false);
    })(),
  );

  test.for(CLUSTER_HARMS)('%s holding %s is rebuilt', ([path, data]) =>
    scenario(async (stage, { a }) => {
      const { version, controllerEpoch } = stage.brokerOn(a).metadataCache;
      harm(stage, path, data);
      await stage.createTopic(OTHER, [[a]]);
      await stage.cluster.untilHealthy();
      await a.stop();
      await stage.heal();
      expect(stage.brokerOn(a).metadataCache.version).toBeGreaterThan(version);
      expect(stage.brokerOn(a).metadataCache.controllerEpoch).toBeGreaterThanOrEqual(controllerEpoch);
    })(),
  );

  test.for([ZnodePath.broker, ZnodePath.generation])(
    'a broker whose registration is garbled registers again (%#)',
    (pathOf) =>
      scenario(async (stage, { a }) => {
        const epoch = stage.epochOf(a)!;
        stage.cluster.world.zookeeper.writeByHand({
          type: 'setData',
          path: pathOf(a.brokerId),
          data: '{oops',
        });
        await stage.until(() => stage.epochOf(a)! > epoch);
      })(),
  );

  test(
    'ACLs, users and the configs of brokers are rebuilt',
    scenario(async (stage, { a }) => {
      const { controller } = stage.brokerOn(a);
      await controller.request(CreateAcls, { acls: [ACL] }, 5000);
      await controller.request(
        AlterUsers,
        { changes: [{ name: 'bob', entries: { 'SCRAM-SHA-256': 'x' } }], onlyIfNoUsers: false },
        5000,
      );
      await setConfig(stage, 4, '', 'log.retention.ms', '-1');
      const { store } = stage.cluster.world.zookeeper;
      const paths = ['/kafka-acl/Topic/t', '/config/users/bob', '/config/brokers/<default>'];
      const read = () => paths.map((path) => String(store.tree.data(path)));
      const before = read();
      for (const data of [WRONG_SHAPE, DELETED]) {
        for (const path of paths) harm(stage, path, data);
        await stage.cluster.untilHealthy();
        expect(read()).toEqual(before);
      }
    }),
  );

  test(
    'the last broker to stop rebuilds what it would otherwise find damaged',
    scenario(async (stage) => {
      harm(stage, ZnodePath.topic(TOPIC), '{oops');
      await Promise.all(stage.cluster.machines.map((machine) => machine.stop()));
      expect(stage.cluster.world.zookeeper.damage.paths).toEqual([]);
    }),
  );

  test(
    'no producer id is handed out twice',
    scenario(async (stage, { a }) => {
      const { zookeeper } = stage.cluster.world;
      const path = ZnodePath.producerIdBlock;
      const ids = [];
      for (const data of [undefined, '', '{"block_end":"5"}', DELETED, '{oops', DELETED]) {
        if (data !== undefined)
          zookeeper.writeByHand(
            data === DELETED ? { type: 'remove', path } : { type: 'setData', path, data },
          );
        await a.stop();
        await stage.heal();
        const request = { transactionalId: null, transactionTimeoutMs: 1000 };
        ids.push((await stage.clientOf(a).sendToAny(InitProducerIdApi, request)).producerId);
      }
      expect(ids[0]).toBeLessThan(10_000);
      for (const [index, id] of ids.slice(1).entries()) expect(id).toBeGreaterThanOrEqual(ids[index] + 1000);
    }),
  );
});

describe('at a cold start', () => {
  async function startDamaged(stage: Stage, { a, b, c }, path: string, data: string): Promise<void> {
    await stage.createTopic(OTHER, [[a, b, c]]);
    await restartAll(stage, () => harm(stage, path, data));
    await stage.until(() => leaderIn(stage, a, OTHER) > 0);
    await stage.cluster.sleep(6000);
    expect([leaderIn(stage, a, TOPIC), logCount(stage)]).toEqual([NO_LEADER, 3]);
    expect(stage.hasLogged(new RegExp(`^The znode ${path}\\S* is missing or unreadable`))).toBe(true);
  }

  test.for(TOPIC_HARMS)(
    '%s holding %s takes only its topic offline, until it is written again',
    ([path, data]) =>
      scenario(async (stage, cast) => {
        await setConfig(stage, 2, TOPIC, 'retention.ms', '-1');
        await setConfig(stage, 4, '', 'log.retention.ms', '1');
        await startDamaged(stage, cast, path, data);
        stage.cluster.world.zookeeper.damage.restore();
        await stage.heal();
        expect(stage.logOn(cast.a)).toMatchObject({ logStartOffset: 0, logEndOffset: 1 });
      })(),
  );

  test.for([STATE, ZnodePath.topic(TOPIC)])(
    'the ISR is not trusted if %s is written again while no controller watches',
    (path) =>
      scenario(async (stage, cast) => {
        await startDamaged(stage, cast, path, '{oops');
        await restartAll(stage, () => stage.cluster.world.zookeeper.damage.restore());
        await stage.until(() => leaderIn(stage, cast.a, OTHER) > 0);
        expect(leaderIn(stage, cast.a, TOPIC)).toBe(NO_LEADER);
        await stage.heal();
        expect(stage.hasLogged(new RegExp(`^${STATE} can be read again`))).toBe(true);
      })(),
  );

  test.for(TOPIC_HARMS)('%s holding %s lets its topic be deleted, and created again', ([path, data]) =>
    scenario(async (stage, cast) => {
      const { a, b, c } = cast;
      await startDamaged(stage, cast, path, data);
      const { responses } = await stage.client.send(a.brokerId, DeleteTopicsApi, {
        topics: [{ name: TOPIC }],
        timeoutMs: 5000,
      });
      expect([responses[0].errorCode, logCount(stage)]).toEqual([0, 0]);
      expect(stage.cluster.world.zookeeper.store.tree.children(ZnodePath.topics)).toEqual([OTHER]);
      await stage.createTopic(TOPIC, [[a, b, c]]);
    })(),
  );

  test.for([ZnodePath.topic(OTHER), ZnodePath.partitionState(OTHER, 0)])(
    'logs that had not been created when %s was garbled are not taken for lost',
    (path) =>
      scenario(async (stage, { a, b, c, controller }) => {
        for (const machine of [a, b, c]) stage.pause(machine, 'main');
        const assignments = [{ partitionIndex: 0, brokerIds: idsOf([a, b, c]) }];
        await stage.clientOf(controller).sendToAny(CreateTopicsApi, {
          topics: [{ name: OTHER, numPartitions: -1, replicationFactor: -1, assignments }],
          timeoutMs: 30,
        });
        await restartAll(stage, () => harm(stage, path, '{oops'));
        await stage.cluster.sleep(100);
        await restartAll(stage, () => stage.cluster.world.zookeeper.damage.restore());
        await stage.until(() => leaderIn(stage, a, OTHER) > 0);
      })(),
  );

  test(
    'an offset that is committed while its topic cannot be read outlasts that',
    scenario(async (stage, cast) => {
      await startDamaged(stage, cast, ZnodePath.topic(TOPIC), '{oops');
      const group = new Group(stage.client, 'readers');
      await group.commit([{ topic: TOPIC, partition: 0, offset: 1 }]);
      stage.cluster.world.zookeeper.damage.restore();
      await stage.heal();
      expect(await group.committedOffsets()).toMatchObject([{ offset: 1 }]);
    }),
  );

  test(
    'a lost topic config can be set again, and deletes nothing that it does not name',
    scenario(async (stage, cast) => {
      await startDamaged(stage, cast, ZnodePath.topicConfig(TOPIC), DELETED);
      await setConfig(stage, 2, TOPIC, 'segment.ms', '100000');
      await stage.heal();
      const { config } = stage.brokerOn(cast.a).metadataCache.topic(TOPIC)!;
      expect(isConfigUnreadable(config)).toBe(false);
      expect(config).toMatchObject({ 'cleanup.policy': '', 'retention.ms': '-1' });
    }),
  );

  test(
    'a compacted topic whose lost config is set again keeps its gaps, and gets no more',
    scenario(async (stage, { a, b, c }) => {
      await stage.createTopic(OTHER, [[a, b, c]], COMPACTED);
      const write = async (count: number): Promise<void> => {
        const records = [{ key: Buffer.from('k'), value: Buffer.alloc(100, 'v') }];
        for (let index = 0; index < count; index++) await stage.client.produce(OTHER, 0, records);
      };
      const heldOffsets = (): number[] => {
        const { directory, topicId, incarnation } = stage.logOn(a, OTHER);
        const folder = findFolder(a.files, directory, topicId, 0, incarnation)!;
        return readRecords(a.files, folder, 0, Infinity).map(({ offset }) => offset);
      };
      await write(10);
      await stage.until(() => !heldOffsets().includes(0));
      await restartAll(stage, () => harm(stage, ZnodePath.topicConfig(OTHER), DELETED));
      await setConfig(stage, 2, OTHER, 'segment.bytes', '500');
      await stage.heal();
      const before = heldOffsets();
      await write(10);
      await stage.cluster.sleep(3000);
      expect(heldOffsets()).toEqual([...before, ...Array.from({ length: 10 }, (_, index) => 10 + index)]);
    }),
  );

  test(
    'a change of a topic config that has just been restored keeps the rest of it',
    scenario(async (stage, cast) => {
      await setConfig(stage, 2, TOPIC, 'max.message.bytes', '5000');
      await startDamaged(stage, cast, ZnodePath.topicConfig(TOPIC), DELETED);
      stage.cluster.world.zookeeper.damage.restore();
      await setConfig(stage, 2, TOPIC, 'segment.ms', '100000');
      await stage.heal();
      const { config } = stage.brokerOn(cast.a).metadataCache.topic(TOPIC)!;
      expect(config).toMatchObject({ 'max.message.bytes': '5000', 'segment.ms': '100000' });
    }),
  );

  test(
    'an unreadable config of the brokers deletes nothing, and unreadable ACLs deny',
    scenario(
      async (stage, { a }) => {
        await stage.brokerOn(a).controller.request(CreateAcls, { acls: [ACL] }, 5000);
        await setConfig(stage, 4, '', 'log.retention.ms', '-1');
        await restartAll(stage, () => {
          harm(stage, '/kafka-acl/Topic/t', WRONG_SHAPE);
          harm(stage, ZnodePath.brokerConfig('<default>'), WRONG_SHAPE);
        });
        await stage.cluster.sleep(6000);
        const entries = () => stage.brokerOn(a).metadataCache.acls.get(ACL)?.entries;
        expect(entries()).toMatchObject([{ principal: 'User:*', operation: 'All', permissionType: 'Deny' }]);
        expect(stage.logOn(a).logStartOffset).toBe(0);

        await setConfig(stage, 4, '', 'log.retention.ms', '-1');
        stage.cluster.world.zookeeper.damage.restore();
        await stage.until(() => entries()?.[0].principal === ACL.principal);
      },
      { overrides: { 'log.retention.ms': '5000' } },
    ),
  );

  test(
    'a topic whose znode cannot be read keeps its logs on brokers that had them open',
    scenario(async (stage, { a }) => {
      harm(stage, ZnodePath.topic(TOPIC), '{oops');
      harm(stage, ZnodePath.metadataVersion, '{oops');
      await stage.until(() => leaderIn(stage, a, TOPIC) === NO_LEADER);
      expect(logCount(stage)).toBe(3);
      stage.cluster.world.zookeeper.damage.restore();
    }),
  );

  test.for(CLUSTER_HARMS)('%s holding %s stops nothing, and no epoch falls', ([path, data]) =>
    scenario(async (stage, { a }) => {
      const { version, controllerEpoch } = stage.brokerOn(a).metadataCache;
      await restartAll(stage, () => harm(stage, path, data));
      await stage.heal();
      expect(stage.brokerOn(a).metadataCache.version).toBeGreaterThan(version);
      expect(stage.brokerOn(a).metadataCache.controllerEpoch).toBeGreaterThan(controllerEpoch);
    })(),
  );
});

async function setConfig(
  stage: Stage,
  resourceType: number,
  resourceName: string,
  name: string,
  value: string,
) {
  const resources = [{ resourceType, resourceName, configs: [{ name, configOperation: 0, value }] }];
  const { responses } = await stage.client.sendToAny(IncrementalAlterConfigsApi, { resources });
  expect(responses[0].errorCode).toBe(0);
}
