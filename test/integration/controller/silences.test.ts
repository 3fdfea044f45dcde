// Failures that close no connection, and so are found only by a timeout.
import { setTimeout } from 'node:timers/promises';
import type { Broker, Cluster } from '@odradek/cluster';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  controllerFirst,
  createOn,
  liveIds,
  logOf,
  metricOf,
  read,
  stateOf,
  untilPartition,
  withZooKeeper,
  write,
} from './support.ts';

const SESSION_TIMEOUT_MS = 3000;
const overrides = {
  'zookeeper.session.timeout.ms': SESSION_TIMEOUT_MS,
  'auto.leader.rebalance.enable': false,
};

const epochOf = async (broker: Broker) => (await stateOf(broker)).control.brokerEpoch;
const untilGone = (broker: Broker, witness: Broker) =>
  eventually(async () => expect(await liveIds(witness)).not.toContain(broker.id));
const readiness = async ({ httpAddress }: Broker) => (await fetch(`http://${httpAddress}/ready`)).status;

async function evictionCount(brokers: readonly Broker[]): Promise<number> {
  const counts = await Promise.all(
    brokers.map((broker) => metricOf(broker, 'odradek_controller_evictions_total')),
  );
  return counts.reduce((sum, count) => sum + count);
}

describe('with failover.mode=fast', () => {
  let cluster: Cluster;
  const readZnode = (path: string) => withZooKeeper(cluster, (zookeeper) => zookeeper.getData(path));
  const controllerEpoch = async () => Number((await readZnode('/controller_epoch')).data);

  beforeAll(async () => {
    cluster = await startTestCluster({ overrides });
  });
  afterEach(() => cluster.heal());
  afterAll(() => cluster.close());

  it('a controller that is paused past its timeout is not evicted, and changes nothing once resumed', async () => {
    const [paused, successor, other] = await controllerFirst(cluster);
    await createOn([successor, other], 'elsewhere');
    const pausedEpoch = await controllerEpoch();
    await paused.pause();
    // It will wake to a closed connection and a changed /brokers/ids, and want to act on both.
    await other.kill();
    await other.start();
    await untilGone(paused, successor);
    await controllerFirst(cluster);
    const paths = [
      '/controller',
      '/controller_epoch',
      '/brokers/topics/elsewhere/partitions/0/state',
      `/brokers/ids/${other.id}`,
    ];
    const before = await Promise.all(paths.map(readZnode));
    expect(await controllerEpoch()).toBe(pausedEpoch + 1);

    await paused.resume();
    await cluster.waitUntilHealthy();
    expect(await Promise.all(paths.map(readZnode))).toEqual(before);
    expect(await evictionCount(cluster.brokers)).toBe(0);
    expect((await stateOf(paused)).control.controller).toBeNull();
  });

  it('a broker whose session expires stops serving, and rejoins in the same process', async () => {
    const [controller, isolated, other] = await controllerFirst(cluster);
    await createOn([isolated, other, controller], 'expiry');
    const [{ pid }, epoch] = [isolated, await epochOf(isolated)];

    await cluster.cut(isolated, 'zookeeper');
    await untilPartition(controller, 'expiry', { leaderId: other.id });
    await eventually(async () => expect(await readiness(isolated)).toBe(503));
    await write(controller, 'expiry', ['meanwhile']);

    await cluster.heal();
    await cluster.waitUntilHealthy();
    expect(isolated.pid).toBe(pid);
    expect(await epochOf(isolated)).toBeGreaterThan(epoch);
    expect(
      await metricOf(isolated, 'kafka_server_sessionexpirelistener_zookeeperexpires_total'),
    ).toBeGreaterThan(0);
    expect(await read(isolated, 'expiry')).toEqual(['meanwhile']);
  });

  it('the watchdog takes a broker with a hung main thread out, until it answers again', async () => {
    const [hung, ...others] = await controllerFirst(cluster);
    await createOn([hung, ...others], 'hung');
    await hung.hang();
    await untilGone(hung, others[0]);
    expect(logOf(hung)).toContain('its main thread is hung');
    await write(others[0], 'hung', ['meanwhile']);
    expect(await readZnode(`/brokers/ids/${hung.id}`)).toBeUndefined();

    await hung.resume();
    await cluster.waitUntilHealthy();
  });

  it('a cut link between the controller and one broker settles within two elections', async () => {
    const [controller, victim, bystander] = await controllerFirst(cluster);
    await createOn([victim, bystander, controller], 'cut');
    const [epochBefore, evictionsBefore] = [await controllerEpoch(), await evictionCount(cluster.brokers)];

    await cluster.cut(controller, victim);
    await eventually(async () =>
      expect(await evictionCount(cluster.brokers)).toBeGreaterThan(evictionsBefore),
    );
    await write(bystander, 'cut', ['during']);
    // That nothing more happens can be seen only by watching for as long as a round takes.
    await setTimeout(2 * SESSION_TIMEOUT_MS);
    expect(await evictionCount(cluster.brokers)).toBe(evictionsBefore + 1);
    expect(await controllerEpoch()).toBeLessThanOrEqual(epochBefore + 2);

    await cluster.heal();
    await cluster.waitUntilHealthy();
    expect(await read(victim, 'cut')).toEqual(['during']);
  });
});

it('with failover.mode=session-timeout nobody is evicted, and a controller that reaches nobody resigns', async () => {
  await using cluster = await startTestCluster({ overrides, failoverMode: 'session-timeout' });
  const [isolated, ...others] = await controllerFirst(cluster);
  await cluster.cut(isolated, 'brokers');
  await eventually(async () =>
    expect(others.map(({ id }) => id)).toContain((await stateOf(others[0])).control.controllerId),
  );
  expect(logOf(isolated)).toContain('it reaches no other broker');
  await cluster.heal();

  const [controller, killed, other] = await controllerFirst(cluster);
  await killed.kill();
  await untilGone(killed, other);
  expect(await evictionCount([controller, other])).toBe(0);
});
