import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { rmSync } from 'node:fs';
import { nodeClock, nodeDisk, nodeNetwork, nodeRandom } from '@odradek/platform';
import { EmbeddedZooKeeper } from '@odradek/zookeeper-embedded';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { freePortRange, makeTemporaryDirectory } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';
import { launchNode, newDirectory, odradek, startNode } from './nodes.ts';

const directory = makeTemporaryDirectory();
let zookeeper: EmbeddedZooKeeper;
let clusterCount = 0;

beforeAll(async () => {
  const platform = { clock: nodeClock, random: nodeRandom, disk: nodeDisk, network: nodeNetwork };
  zookeeper = await EmbeddedZooKeeper.start(platform, { directory, port: 0, skipsSync: true });
});
afterAll(async () => {
  await zookeeper.close();
  rmSync(directory, { recursive: true, force: true });
});

/** Gives the properties of brokers in a cluster of their own. No session expires while a test runs. */
function newCluster() {
  const chroot = `/cluster-${clusterCount++}`;
  return (changes = {}) => ({
    listeners: 'PLAINTEXT://localhost:0',
    'zookeeper.connect': `127.0.0.1:${zookeeper.address.port}${chroot}`,
    'zookeeper.session.timeout.ms': 600_000,
    'log.dirs': newDirectory(),
    ...changes,
  });
}

const stateOf = async ({ get }) => (await get('/state')).json();
const readiness = async ({ get }) => {
  const response = await get('/ready');
  return `${response.status} ${await response.text()}`;
};
const via = ({ address }) => `--bootstrap-server ${address}`;

it('generates broker ids above the reserved ones and around those in use, and keeps them', async () => {
  const broker = newCluster();
  const idOf = async (node) => (await stateOf(node)).brokerId;
  const properties = broker();
  const first = await startNode(properties);
  expect(await idOf(first)).toBe(1001);
  await startNode(broker({ 'broker.id': 1002 }));
  await first.end('SIGKILL');
  const [again, next] = await Promise.all([startNode(properties), startNode(broker({ 'broker.id': -1 }))]);
  expect([await idOf(again), await idOf(next)]).toEqual([1001, 1003]);

  const refused = launchNode(broker({ 'broker.id.generation.enable': 'false' }));
  expect(await refused.exitCode).toBe(1);
  expect(refused.output()).toContain('broker.id is not set');
});

/** As Docker publishes a container's port on the host. */
async function publish(host: string, port: number): Promise<number> {
  const server = createServer((outside) => {
    const inside = connect(port, host);
    outside.on('error', () => inside.destroy()).pipe(inside);
    inside.on('error', () => outside.destroy()).pipe(outside);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

describe.skipIf(lacks('linux'))('brokers whose one listener advertises a published port', () => {
  it('replicate, fail over at once, and stay ready beside a peer that has gone silent', async () => {
    const broker = newCluster();
    const port = await freePortRange(2);
    // The advertised host has a stranger at the control port, who accepts and says nothing, as a paused broker would.
    const stranger = createServer((socket) => socket.on('error', () => undefined).resume());
    await once(stranger.listen(port + 1, '127.0.0.1'), 'listening');
    onTestFinished(() => void stranger.close());
    const nodes = await Promise.all(
      [1, 2, 3].map(async (id) =>
        startNode(
          broker({
            'broker.id': id,
            listeners: `PLAINTEXT://127.0.0.${id + 1}:${port}`,
            'advertised.listeners': `PLAINTEXT://localhost:${await publish(`127.0.0.${id + 1}`, port)}`,
            'control.port': port + 1,
            'min.insync.replicas': 2,
          }),
        ),
      ),
    );
    await expect.poll(() => Promise.all(nodes.map(readiness))).toEqual(Array(3).fill('200 ready\n'));
    const { controllerId } = (await stateOf(nodes[0])).metadataCache;
    const [controller] = nodes.splice(controllerId - 1, 1);
    const assignment = [controllerId, ...[1, 2, 3].filter((id) => id !== controllerId)].join(':');
    await odradek(`topics ${via(controller)} --create --topic kept --replica-assignment ${assignment}`);
    await odradek(`produce ${via(controller)} --topic kept`, 'replicated\n');

    await controller.end('SIGKILL');
    expect(await odradek(`consume ${via(nodes[0])} --topic kept --from-beginning --max-messages 1`)).toBe(
      'replicated\n',
    );
    nodes[1].child.kill('SIGSTOP');
    expect(await readiness(nodes[0])).toBe('200 ready\n');
  });

  it('are not ready, and name the address, while the controller cannot reach them', async () => {
    const broker = newCluster();
    (await startNode(broker({ 'broker.id': 1 }))).child.kill('SIGSTOP');
    const port = await freePortRange(2);
    launchNode(broker({ 'broker.id': 2, 'http.listener': `127.0.0.1:${port}`, 'control.port': port + 1 }));
    const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
    await expect
      .poll(() => readiness({ get }))
      .toContain(
        `503 not ready\nThe controller, broker 1, has yet to reach this broker at localhost:${port + 1}`,
      );
  });
});

it('a broker whose logs are gone for good is not ready, and names a command that starts them over', async () => {
  const broker = newCluster();
  const changes = {
    'broker.id': 1,
    'offsets.topic.num.partitions': 2,
    'group.initial.rebalance.delay.ms': 0,
  };
  const consume = (node) =>
    odradek(`consume ${via(node)} --topic orders --group readers --from-beginning --max-messages 1`);
  const old = await startNode(broker(changes));
  await odradek(`produce ${via(old)} --topic orders`, 'lost\n');
  await consume(old);
  expect(await old.end('SIGTERM')).toBe(0);

  const recreated = await startNode(broker(changes));
  await expect
    .poll(() => readiness(recreated))
    .toMatch(/^503 not ready\nThe logs of 3 partition\(s\) are gone/);
  const answer = await readiness(recreated);
  expect(answer).not.toContain('orders');
  await recreated.waitForOutput(/"level":"error".*"orders".*are gone.*start-over/);

  await odradek(/odradek (elect .*)/.exec(answer)[1]);
  expect(await readiness(recreated)).toBe('200 ready\n');
  await odradek(`produce ${via(recreated)} --topic orders`, 'new\n');
  expect(await odradek(/odradek (elect .*)/.exec(answer)[1])).toContain('No partition is known to have lost');
  expect(await consume(recreated)).toBe('new\n');
});
