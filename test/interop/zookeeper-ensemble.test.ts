// Three real ZooKeeper servers on loopback, whose followers reach their leader through proxies.
import { spawn } from 'node:child_process';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { buildBatch, ErrorCode, ProduceApi } from '@odradek/protocol';
import { describe, expect, test, type TestContext, vi } from 'vitest';
import { JVM_FLAGS } from '../../packages/cluster/src/zookeeper/backends/zoo-config.ts';
import { findInstallation } from '../../packages/cluster/src/zookeeper/index.ts';
import { freePortRange } from '../../scripts/kafka/ports.ts';
import { askVia, createOn, untilPartition } from '../integration/controller/support.ts';
import { connect, temporaryDirectory } from '../integration/zookeeper/support.ts';
import { startTestCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { blackHole, FaultProxy } from '../support/fault-proxy.ts';
import { lacks } from '../support/requirements.ts';

const IDS = [1, 2, 3];
const SESSION_TIMEOUT_MS = 4000;
/** The longest tick that allows that timeout, so that followers report sessions as seldom as they can. */
const TICK_MS = SESSION_TIMEOUT_MS / 2;

async function modeOf({ host, port }): Promise<string | undefined> {
  const socket = net.connect(port, host).setTimeout(1000, () => socket.destroy());
  socket.write('srvr');
  return /Mode: (\w+)/.exec(await text(socket))?.[1];
}

/** Server N takes clients at 127.0.0.N, all on one port, as the members behind one DNS name do. */
async function startEnsemble(context: TestContext) {
  const { java, classpath } = findInstallation() as { java: string; classpath: string };
  const root = temporaryDirectory(context);
  // A JVM binds them seconds later. By then a proxy, or any connection, could have taken an ephemeral port.
  const port = await freePortRange(1 + 2 * IDS.length);
  const ports = [];
  for (const id of IDS) ports[id] = { quorum: port + 2 * id - 1, election: port + 2 * id };

  const startServer = async (id: number) => {
    const [host, directory, proxies] = [`127.0.0.${id}`, join(root, String(id)), []];
    const settings = [`tickTime=${TICK_MS}`, `dataDir=${directory}`, 'admin.enableServer=false'];
    // A follower that is cut off goes on answering reads for syncLimit ticks.
    settings.push('initLimit=5', 'syncLimit=30', `clientPort=${port}`, `clientPortAddress=${host}`);
    for (const peer of IDS) {
      if (peer !== id) proxies.push(await FaultProxy.start(ports[peer].quorum));
      const quorumPort = peer === id ? ports[id].quorum : proxies.at(-1).port;
      settings.push(`server.${peer}=127.0.0.1:${quorumPort}:${ports[peer].election}`);
    }
    mkdirSync(directory);
    writeFileSync(join(directory, 'myid'), String(id));
    writeFileSync(join(directory, 'zoo.cfg'), settings.join('\n'));
    const main = ['org.apache.zookeeper.server.quorum.QuorumPeerMain', join(directory, 'zoo.cfg')];
    const jvm = spawn(java, [...JVM_FLAGS, '-cp', classpath, ...main], { stdio: 'ignore' });
    const exited = once(jvm, 'exit');
    context.onTestFinished(async () => {
      jvm.kill('SIGKILL');
      await Promise.all([exited, ...proxies.map((proxy) => proxy.close())]);
    });
    return { host, port, address: `${host}:${port}`, proxies };
  };

  const servers = await Promise.all(IDS.map(startServer));
  return eventually(async () => {
    const modes = await Promise.all(servers.map(modeOf));
    expect(modes.toSorted()).toEqual(['follower', 'follower', 'leader']);
    const follower = servers[modes.indexOf('follower')];
    return { servers, leader: servers[modes.indexOf('leader')], follower };
  }, 90_000);
}

describe.skipIf(lacks('zookeeper', 'linux'))('an ensemble', () => {
  test('a leader on a follower that is cut off stops acknowledging before its successor leads', async (context) => {
    const { leader, follower } = await startEnsemble(context);
    await using cluster = await startTestCluster({
      zookeeper: leader.address,
      brokers: [{}, {}, { overrides: { 'zookeeper.connect': follower.address } }],
      failoverMode: 'session-timeout',
      overrides: { 'zookeeper.session.timeout.ms': SESSION_TIMEOUT_MS },
    });
    const [successor, other, deposed] = cluster.brokers;
    await createOn([deposed, successor, other], 'orders');
    const writeAtDeposed = async () => {
      const records = buildBatch([{ value: Buffer.from('order') }], { timestamp: Date.now() });
      const topicData = [{ name: 'orders', partitionData: [{ index: 0, records }] }];
      const { responses } = await askVia(deposed, ProduceApi, { acks: 1, timeoutMs: 5000, topicData });
      return responses[0].partitionResponses[0].errorCode;
    };
    const reader = await connect(context, follower.address);
    await expect.poll(writeAtDeposed).toBe(ErrorCode.NONE);

    for (const proxy of follower.proxies) proxy.links.forEach(blackHole);
    await cluster.cut(deposed, 'brokers');
    await untilPartition(successor, 'orders', { leaderId: successor.id });
    expect(await writeAtDeposed()).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    // The follower still answers, and knows nothing of the expiry.
    expect(await reader.exists(`/brokers/ids/${deposed.id}`)).toBeDefined();

    for (const proxy of follower.proxies) proxy.cut();
    await cluster.heal();
    await cluster.waitUntilHealthy();
  });

  test('a lease ends before its session does, and one name finds the members that serve', async (context) => {
    const { servers, leader, follower } = await startEnsemble(context);
    const witness = await connect(context, leader.address);
    const holder = await connect(context, follower.address, { sessionTimeoutMs: SESSION_TIMEOUT_MS });
    await holder.create('/mine', '', { ephemeral: true });
    holder.hold(() => undefined);
    const firstEndMs = holder.leaseEndsAtMs;
    await expect.poll(() => holder.leaseEndsAtMs).toBeGreaterThan(firstEndMs + SESSION_TIMEOUT_MS / 2);
    const gone = new Promise((resolve) => witness.watchData('/mine', () => resolve(performance.now())));
    await witness.exists('/mine');
    for (const proxy of follower.proxies) proxy.links.forEach(blackHole);
    expect(await gone).toBeGreaterThan(holder.leaseEndsAtMs);

    // Out of the quorum, it accepts connections and hangs up.
    for (const proxy of follower.proxies) proxy.refuse();
    await eventually(async () => expect(await modeOf(follower)).toBeUndefined());
    const addresses = [follower, ...servers.filter((server) => server !== follower)];
    const lookup = vi.spyOn(dns, 'lookup');
    lookup.mockResolvedValue(addresses.map(({ host }) => ({ address: host, family: 4 })) as never);
    context.onTestFinished(() => lookup.mockRestore());
    for (let count = 0; count < 10; count++) {
      const client = await connect(context, `ensemble.test:${leader.port}`, { connectionTimeoutMs: 20_000 });
      expect(await client.exists('/mine')).toBeUndefined();
    }
  });
});
