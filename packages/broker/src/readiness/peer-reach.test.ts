import { silentLogger } from '@odradek/platform';
import { expect, it } from 'vitest';
import { PeerReach } from './peer-reach.ts';

const broker = (id: number, epoch: number) => ({
  id,
  epoch,
  incarnationId: `${id} at ${epoch}`,
  controlEndpoint: { host: `host-${id}`, port: 1, directHosts: [`10.0.0.${id}`] },
  replicationEndpoint: { host: `host-${id}`, port: 2 },
});

/** Broker 1, of epoch 10. */
function setUp(...peers) {
  const world = { peers, closed: new Set<string>(), warnings: [] };
  const reach = new PeerReach({
    brokerId: 1,
    logger: { ...silentLogger, warn: (line) => world.warnings.push(line) },
    brokers: () => [broker(1, 10), ...world.peers],
    async greet(_peer, { host, port }) {
      if (world.closed.has(`${host}:${port}`)) throw new Error('refused');
    },
  });
  return { world, ask: () => reach.findObstacle() };
}

it.each([
  ['host-2:1', 'Cannot reach broker 2 at host-2:1 or 10.0.0.2:1: refused'],
  ['host-2:2', 'Cannot reach broker 2 at host-2:2: refused'],
])('names %s of an earlier broker, once in the log, until it answers', async (address, line) => {
  const { world, ask } = setUp(broker(2, 5), broker(3, 6));
  world.closed.add(address);
  expect([await ask(), await ask()]).toEqual(Array(2).fill(expect.stringContaining(line)));
  expect(world.warnings).toHaveLength(1);
  world.closed.clear();
  expect(await ask()).toBeUndefined();
});

it('does not count a peer that dies after it has answered', async () => {
  const { world, ask } = setUp(broker(2, 5));
  expect(await ask()).toBeUndefined();
  world.closed.add('host-2:1');
  expect(await ask()).toBeUndefined();
});

it('counts a later broker only for one that has never reached any', async () => {
  const { world, ask } = setUp(broker(2, 20));
  world.closed.add('host-2:1');
  expect(await ask()).toContain('broker 2');
  world.peers.push(broker(3, 30));
  expect(await ask()).toBeUndefined();
});

it('forgets a peer that is no longer listed', async () => {
  const { world, ask } = setUp(broker(2, 5));
  world.closed.add('host-2:1');
  const asking = ask();
  world.peers = [];
  expect(await asking).toBeUndefined();
});
