import { once } from 'node:events';
import { get } from 'node:http';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Load } from '@odradek/observer';
import { WebSocket } from 'ws';
import { Group, GroupMember, KafkaClient } from '@odradek/client';
import { type Cluster, connectBackend } from '@odradek/cluster';
import { type Dashboard, startDashboard } from '@odradek/dashboard';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { DeleteRecordsApi } from '@odradek/protocol';
import { startTestCluster } from '../../support/cluster.ts';
import { EVERY_STEP_OBSERVED, openPage } from '../../support/dashboard-page.ts';
import { eventually } from '../../support/eventually.ts';

let cluster: Cluster;
let dashboard: Dashboard;
let page: Awaited<ReturnType<typeof openPage>>;

const brokerView = (id: number) => page.cluster.brokers.find((broker) => broker.id === id);

beforeAll(async () => {
  cluster = await startTestCluster({
    topics: [{ name: 'orders', partitions: 3 }],
    overrides: { 'zookeeper.session.timeout.ms': 4000, 'auto.leader.rebalance.enable': false },
  });
  const { call: operate } = await connectBackend(cluster.address);
  dashboard = await startDashboard({ operate, zookeeper: cluster.zookeeper.connectString, port: 0 });
  page = await openPage(dashboard.url);
  await eventually(() => expect(page.partitions.get('orders-2')?.highWatermark).toBe(0));
});

afterAll(() => dashboard.close());

describe('what it shows', () => {
  test('brokers, the controller, caches, links and fetchers', async () => {
    const { id: controllerId } = await cluster.controller();
    await eventually(() => {
      const { brokers, links, metadataVersion: version } = page.cluster;
      expect(page.cluster).toMatchObject({ controllerId, partitionCount: 3, underReplicatedCount: 0 });
      expect(brokers).toMatchObject(
        [1, 2, 3].map((id) => ({
          id,
          status: 'running',
          cache: { version },
          leaderCount: 1,
          replicaCount: 3,
        })),
      );
      expect(links).toMatchObject(Array(6).fill({ partitionCount: 1, maxLag: 0 }));
      const followed = [...page.partitions].filter(([, { leader }]) => leader !== 1).map(([name]) => name);
      expect(brokers[0].fetchers[0].threads.flatMap(({ partitions }) => partitions).sort()).toEqual(followed);
    });
  });

  test('offsets, the latest records, and a group’s lag', async () => {
    const client = new KafkaClient({ clock: nodeClock, network: nodeNetwork, random: nodeRandom }, cluster);
    onTestFinished(() => client.close());
    const records = Array.from({ length: 60 }, (_, index) => ({ value: Buffer.from(`<b>${index}`) }));
    await client.produce('orders', 1, records);
    await new Group(client, 'billing').commit([{ topic: 'orders', partition: 1, offset: 45 }]);
    await eventually(async () => {
      const replicas = Array(3).fill({ logEndOffset: 60 });
      expect(page.partitions.get('orders-1')).toMatchObject({ highWatermark: 60, replicas });
      expect(await page.ask({ type: 'groups' })).toMatchObject({
        groups: { items: [{ groupId: 'billing', lag: { min: 15, max: 15 } }] },
      });
    });
    expect(await page.ask({ type: 'records', topic: 'orders' })).toMatchObject({
      records: Array.from({ length: 50 }, (_, index) => ({
        offset: 59 - index,
        key: null,
        value: { content: `<b>${59 - index}` },
      })),
    });
    await expect(page.ask({ type: 'records', topic: 'missing' })).rejects.toThrow('no such topic');
  });

  test('no lag of 0 for a group that has committed nothing', async () => {
    const client = new KafkaClient({ clock: nodeClock, network: nodeNetwork, random: nodeRandom }, cluster);
    const member = new GroupMember(client, 'newcomers');
    onTestFinished(() => member.close());
    await member.join(['orders']);
    await eventually(async () =>
      expect(await page.ask({ type: 'groups', search: 'new' })).toMatchObject({
        groups: { items: [{ groupId: 'newcomers', lag: { min: 0, max: 60 } }] },
      }),
    );
  });

  test('znodes, but not the cluster’s secret', async () => {
    const znode = async (path: string) =>
      ((await page.ask({ type: 'znode', path })) as { znode: unknown }).znode;
    expect(await znode('/brokers/ids')).toMatchObject({
      children: { names: ['1', '2', '3'] },
      ephemeralOwner: null,
    });
    expect(await znode('/controller')).toMatchObject({ ephemeralOwner: expect.stringMatching(/^0x/) });
    expect(await znode('/odradek/secret')).toMatchObject({ data: null });
    expect(await znode('/missing')).toBeNull();
    await expect(znode('/odradek/secret/')).rejects.toThrow('not a znode path');
  });
});

describe('whom it answers', () => {
  // Every request here goes to this test's own server: only the headers differ.
  const request = async (path: string, headers = {}) => {
    const [response] = await once(get(dashboard.url, { path, headers }), 'response');
    return response.resume();
  };

  test('serves its three files on loopback, and forbids framing', async () => {
    expect(dashboard.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    for (const path of ['/', '/page.js', '/page.css']) {
      const { statusCode, headers } = await request(path);
      expect(statusCode).toBe(200);
      expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    }
    expect((await request('/../cli.js')).statusCode).toBe(404);
  });

  test.each([{ host: 'other.test' }, { host: 'localhost.other.test' }, { origin: 'http://other.test' }])(
    'refuses to be read with %j',
    async (headers) => expect((await request('/', headers)).statusCode).toBe(403),
  );

  test.each([
    {},
    { origin: 'null' },
    { origin: 'http://other.test' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'http://other.test', host: 'other.test' },
  ])('refuses a WebSocket with %j', async (headers) => {
    const socket = new WebSocket(`${dashboard.url.replace('http', 'ws')}/live`, { headers });
    await expect(once(socket, 'open')).rejects.toThrow('403');
  });

  test('is read-only for a cluster that it does not run', async () => {
    const other = await startDashboard({ zookeeper: cluster.zookeeper.connectString, port: 0 });
    onTestFinished(() => other.close());
    const reader = await openPage(other.url);
    expect(reader.cluster).toMatchObject({
      load: null,
      canAddBroker: false,
      brokers: Array(3).fill({ actions: [] }),
    });
    await expect(reader.ask({ type: 'act', action: 'kill', brokerId: 1 })).rejects.toThrow('odradek up');
    await expect(reader.ask({ type: 'addBroker' })).rejects.toThrow('odradek up');
    await expect(reader.ask({ type: 'load', isRunning: true })).rejects.toThrow('read-only');
  });

  test('says so when its port is taken', async () => {
    const port = Number(new URL(dashboard.url).port);
    await expect(startDashboard({ zookeeper: cluster.zookeeper.connectString, port })).rejects.toThrow(
      '--port',
    );
  });
});

describe('faults', () => {
  beforeAll(async () => {
    await page.ask({ type: 'load', isRunning: true });
    await page.progress();
  });

  test('times every step of a killed controller’s failover', async () => {
    const { id: brokerId } = await cluster.controller();
    await page.ask({ type: 'act', action: 'kill', brokerId });
    expect(await page.stepsOf(brokerId)).toEqual(EVERY_STEP_OBSERVED);
    const times = page.failovers[0].steps.slice(1, 5).map(({ elapsedMs }) => Number(elapsedMs));
    expect(times).toEqual(times.toSorted((left, right) => left - right));
    await eventually(() => {
      expect(brokerView(brokerId)).toMatchObject({
        status: 'down',
        isRegistered: false,
        actions: ['restart'],
      });
      expect(page.partitions.get('orders-1')?.replicas).toContainEqual({
        brokerId,
        status: 'offline',
        logEndOffset: null,
      });
    });
    await expect(page.ask({ type: 'act', action: 'pause', brokerId })).rejects.toThrow('it is stopped');
    await page.ask({ type: 'act', action: 'restart', brokerId });
    await cluster.waitUntilHealthy();
  });

  test('shows an isolated broker’s cache fall behind, and does not call it gone', async () => {
    const { id: brokerId } = await cluster.leader('odradek-load', 0);
    await page.ask({ type: 'act', action: 'isolate', brokerId });
    expect(await page.stepsOf(brokerId)).toMatchObject({
      gone: 'not-observed',
      cached: 'observed',
      written: 'observed',
    });
    await eventually(() => {
      expect(brokerView(brokerId)?.fault).toBe('isolated');
      expect(brokerView(brokerId)?.cache?.version).toBeLessThan(Number(page.cluster.metadataVersion));
    });
    await page.ask({ type: 'act', action: 'reconnect', brokerId });
    await cluster.waitUntilHealthy();
  });

  test('has read every acknowledged record once the load stops', async () => {
    await page.ask({ type: 'load', isRunning: false });
    await eventually(() => {
      const { load } = page.cluster;
      expect(load).toMatchObject({ isRunning: false, read: load?.acknowledged, lost: 0, duplicated: 0 });
    });
    expect(page.cluster.load?.acknowledged).toBeGreaterThan(100);
    expect(page.samples.some(({ recordsPerSecond }) => recordsPerSecond > 0)).toBe(true);
  });

  test('adds a broker, and records its stop while no page is open', async () => {
    await page.ask({ type: 'addBroker' });
    await eventually(() => expect(brokerView(4)?.status).toBe('running'));
    page.socket.close();
    await cluster.broker(4).stop();
    page = await openPage(dashboard.url);
    expect(await page.stepsOf(4)).toMatchObject({
      noticed: 'observed',
      elected: 'not-needed',
      written: 'not-observed',
    });
  });

  test('the load’s recount finds records that have gone', async () => {
    const load = await Load.start({
      bootstrapServers: cluster.bootstrapServers,
      topic: 'counted',
      partitions: 1,
    });
    const client = new KafkaClient({ clock: nodeClock, network: nodeNetwork, random: nodeRandom }, cluster);
    onTestFinished(() => [load, client].forEach((each) => each.close()));
    const { acknowledged, ...counts } = await load.verify();
    expect(counts).toEqual({ read: acknowledged, lost: 0, duplicated: 0 });
    await client.send((await cluster.leader('counted', 0)).id, DeleteRecordsApi, {
      topics: [{ name: 'counted', partitions: [{ partitionIndex: 0, offset: 5 }] }],
      timeoutMs: 30_000,
    });
    expect(await load.verify()).toMatchObject({ read: acknowledged - 5, lost: 5 });
  });
});
