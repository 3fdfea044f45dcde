import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { AlterPartitionReassignmentsApi, ErrorCode } from '@odradek/protocol';
import { eventually } from '../../support/eventually.ts';
import { expectSameLogs, metric, replicaOf, Rig, stateOf } from './support.ts';

let rig: Rig;
/** Neither is the controller. */
let leader, follower;

beforeAll(async () => {
  rig = await Rig.start({
    overrides: {
      'replica.lag.time.max.ms': 2000,
      'replica.fetch.max.bytes': 20_000,
      'min.insync.replicas': 1,
    },
  });
  const controller = await rig.cluster.controller();
  [leader, follower] = rig.cluster.brokers.filter((broker) => broker !== controller);
});
afterAll(() => rig?.close());

const fetcherMetric = (name) => metric(follower, `server_replicafetchermanager_${name}{clientId="Replica"}`);

it('shrinks the ISR around a silent follower, whose MinFetchRate falls, and takes it back', async () => {
  await rig.createTopic('silent', [[leader.id, follower.id]]);
  await rig.write('silent', Array(50).fill('a'));
  await rig.cluster.cut(leader, follower);
  const rate = await fetcherMetric('minfetchrate');
  await rig.write('silent', ['b']);
  expect(await replicaOf(leader, 'silent')).toMatchObject({ isr: [leader.id], highWatermark: 51 });
  expect(await metric(leader, 'server_replicamanager_isrshrinks_total')).toBeGreaterThan(0);
  await eventually(async () => expect(await fetcherMetric('minfetchrate')).toBeLessThan(rate));
  await rig.cluster.heal();
  await rig.cluster.waitUntilHealthy();
  await expectSameLogs([leader, follower], 'silent');
});

it('resizes the pool under load, and loses nothing', async () => {
  await rig.createTopic('resized', Array(8).fill([leader.id, follower.id]), { 'min.insync.replicas': '2' });
  const load = await rig.startLoad('resized', 8);
  let previous = 1;
  for (const size of [2, 4, 2, 1]) {
    await load.progress();
    await rig.configure(follower, 'num.replica.fetchers', size);
    expect((await stateOf(follower)).replicaFetcherManager.threads).toHaveLength(size);
    const line = `Resizing fetcher thread pool size from ${previous} to ${size}`;
    await eventually(() => expect(readFileSync(follower.logFile, 'utf8')).toContain(line));
    previous = size;
  }
  await load.progress();
  await load.finish();
  for (let partition = 0; partition < 8; partition++)
    await expectSameLogs([leader, follower], 'resized', partition);
});

it('counts a crashed worker in DeadThreadCount, and replaces it', async () => {
  await rig.createTopic('orphaned', [[leader.id, follower.id]], { 'min.insync.replicas': '2' });
  const load = await rig.startLoad('orphaned', 1);
  await load.progress();
  // A loaded machine may take longer to scrape than the broker takes to replace the thread.
  await eventually(async () => {
    await follower.crashFetcherThread();
    await eventually(async () => expect(await fetcherMetric('deadthreadcount')).toBe(1), 2000);
  });
  await eventually(async () => expect(await fetcherMetric('deadthreadcount')).toBe(0));
  await load.progress();
  await load.finish();
});

it.each(['leader', 'follower'])(
  'throttles a reassignment on the %s, with MaxLag showing the backlog',
  async (side) => {
    const topic = `throttled-${side}`;
    const [throttled, key] = [side === 'leader' ? leader : follower, `${side}.replication.throttled.rate`];
    await rig.createTopic(topic, [[leader.id]], {
      [`${side}.replication.throttled.replicas`]: `0:${throttled.id}`,
    });
    await rig.write(topic, Array(10).fill('x'.repeat(15_000)));
    await rig.configure(throttled, key, 10);
    const { responses } = await rig.client.sendToAny(AlterPartitionReassignmentsApi, {
      topics: [{ name: topic, partitions: [{ partitionIndex: 0, replicas: [leader.id, follower.id] }] }],
    });
    expect(responses[0].partitions[0].errorCode).toBe(ErrorCode.NONE);
    await eventually(async () => expect(await fetcherMetric('maxlag')).toBe(9));
    await rig.createTopic(`beside-${side}`, [[leader.id, follower.id]]);
    await rig.write(`beside-${side}`, Array(20).fill('unthrottled'));
    expect((await replicaOf(follower, topic)).logEndOffset).toBe(1);

    await rig.configure(throttled, key, null);
    await eventually(async () => expect(await fetcherMetric('maxlag')).toBe(0));
    await expectSameLogs([leader, follower], topic);
  },
);

it('counts a partition in FailedPartitionsCount while its leader epoch is stale', async () => {
  await rig.createTopic('stale', [[leader.id, follower.id]]);
  const controller = await rig.cluster.controller();
  // The follower hears of the new epoch late, and is fenced by the leader meanwhile.
  await rig.cluster.addLatency(controller, follower, 4000, { oneWay: true });
  const reassigned = rig.client.send(controller.id, AlterPartitionReassignmentsApi, {
    topics: [
      {
        name: 'stale',
        partitions: [{ partitionIndex: 0, replicas: [leader.id, follower.id, controller.id] }],
      },
    ],
  });
  await eventually(async () => expect(await fetcherMetric('failedpartitionscount')).toBe(1));
  await rig.cluster.heal();
  await reassigned;
  await eventually(async () => expect(await fetcherMetric('failedpartitionscount')).toBe(0));
  await rig.write('stale', ['a']);
  await expectSameLogs(rig.cluster.brokers, 'stale');
});
