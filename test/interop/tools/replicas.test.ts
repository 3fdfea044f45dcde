import { describe, expect, it } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { kcatReadAll } from '../../support/kcat.ts';
import { segmentFiles } from '../../support/replica-logs.ts';
import { lacks } from '../../support/requirements.ts';
import { numbers, useCluster } from './harness.ts';

/** 20 MB, which a throttle of 1 kB/s holds back for hours, whatever its first fetches bring. */
const VALUES = numbers(2000).map((number) => String(number).padEnd(10_000, '.'));

describe.skipIf(lacks('java', 'kcat'))("Kafka's tools for replicas", () => {
  const { cluster, tool, jsonFile, partitions, produce } = useCluster({
    logDirectories: 2,
    overrides: { 'auto.leader.rebalance.enable': false },
  });
  const create = (topic: string, replicas: string) =>
    tool('topics', `--create --topic ${topic} --replica-assignment ${replicas}`);
  const plan = (topic: string, target: object) =>
    jsonFile({ version: 1, partitions: [{ topic, partition: 0, ...target }] });
  const reassign = (flags: string, file: string) =>
    tool('reassign-partitions', `${flags} --reassignment-json-file`, file);
  const expectPartition = (topic: string, expected: object) =>
    eventually(async () => expect(await partitions(topic)).toMatchObject([expected]));
  const expectAllValues = async (topic: string) =>
    expect((await kcatReadAll(cluster().bootstrapServers, topic)) === `${VALUES.join('\n')}\n`).toBe(true);

  it('kafka-reassign-partitions throttles a move, lists it, cancels it, and completes another', async () => {
    await create('moving', '1:2');
    await produce('moving', VALUES);
    const file = plan('moving', { replicas: [3, 2] });

    expect(await reassign('--execute --throttle 1000', file)).toContain(
      'The inter-broker throttle limit was set to 1000 B/s',
    );
    expect(await tool('reassign-partitions', '--list')).toMatch(
      /moving-0: replicas: \S+ adding: 3\. removing: 1\./,
    );
    expect(await reassign('--verify', file)).toContain(
      'Reassignment of partition moving-0 is still in progress',
    );
    expect(await reassign('--cancel', file)).toContain(
      'Successfully cancelled partition reassignment for: moving-0',
    );
    await eventually(async () => expect((await partitions('moving'))[0].replicas.sort()).toEqual([1, 2]));

    await reassign('--execute --throttle 50000000', file);
    await expectPartition('moving', { replicas: [3, 2], isr: [2, 3] });
    const verified = await reassign('--verify', file);
    expect(verified).toContain('Reassignment of partition moving-0 is completed');
    expect(verified).toContain('Clearing topic-level throttles on topic moving');
    expect(await tool('configs', '--describe --entity-type brokers')).not.toContain('throttled');
    await expectAllValues('moving');
    await eventually(() => expect(segmentFiles(cluster().broker(1), 'moving', 0)).toEqual([]));
  });

  it('kafka-reassign-partitions proposes an assignment', async () => {
    await create('proposed', '1');
    const topics = jsonFile({ version: 1, topics: [{ topic: 'proposed' }] });
    const output = await tool(
      'reassign-partitions',
      '--generate --broker-list 3 --topics-to-move-json-file',
      topics,
    );
    expect(JSON.parse(output.trim().split('\n').at(-1)).partitions).toMatchObject([
      { topic: 'proposed', replicas: [3] },
    ]);
  });

  it('kafka-log-dirs shows a replica that kafka-reassign-partitions moves between directories', async () => {
    await create('shifting', '2');
    await produce('shifting', VALUES);
    const describeDirectories = async () => {
      const output = await tool('log-dirs', '--describe --broker-list 2 --topic-list shifting');
      return JSON.parse(output.trim().split('\n').at(-1)).brokers[0].logDirs;
    };
    const before = await describeDirectories();
    expect(before.map(({ logDir }) => logDir).sort()).toEqual(cluster().broker(2).logDirectories);
    const [replica] = before.flatMap((directory) => directory.partitions);
    expect(replica).toMatchObject({ partition: 'shifting-0', offsetLag: 0, isFuture: false });
    expect(replica.size).toBeGreaterThan(20_000_000);

    const target = before.find((directory) => directory.partitions.length === 0).logDir;
    const file = plan('shifting', { replicas: [2], log_dirs: [target] });
    await reassign('--execute', file);
    await eventually(async () =>
      expect(await reassign('--verify', file)).toContain(
        'Reassignment of replica shifting-0-2 completed successfully',
      ),
    );
    const holders = (await describeDirectories()).filter((directory) => directory.partitions.length > 0);
    expect(holders).toMatchObject([{ logDir: target, partitions: [replica] }]);
    await expectAllValues('shifting');
  });

  it('kafka-leader-election elects the preferred leader, and on request an unclean one', async () => {
    await create('elected', '1:2');
    const elect = (type: string) =>
      tool('leader-election', `--election-type ${type} --topic elected --partition 0`);
    const [first, second] = [cluster().broker(1), cluster().broker(2)];
    expect(await elect('preferred')).toContain('Valid replica already elected for partitions elected-0');

    await first.stop();
    expect(await tool('topics', '--describe --under-replicated-partitions')).toContain(
      'Topic: elected Partition: 0 Leader: 2',
    );
    await first.start();
    await expectPartition('elected', { leader: 2, isr: [1, 2] });
    expect(await elect('preferred')).toContain(
      'Successfully completed leader election (PREFERRED) for partitions elected-0',
    );
    await expectPartition('elected', { leader: 1 });

    await tool('configs', '--alter --topic elected --add-config min.insync.replicas=1');
    await second.stop();
    await first.stop();
    await second.start();
    await expectPartition('elected', { leader: -1 });
    expect(await elect('unclean')).toContain(
      'Successfully completed leader election (UNCLEAN) for partitions elected-0',
    );
    await expectPartition('elected', { leader: 2, isr: [2] });
  });
});
