import { expect, test } from 'vitest';
import { ManualClock, seededRandom, silentLogger } from '@odradek/platform';
import { ZooKeeperError } from '../errors.ts';
import { ZooKeeperClient } from './zookeeper-client.ts';

const TIMEOUT_MS = 6000;

/** A client whose server answers only when told to. */
async function setUp(connectString = 'a:1') {
  const clock = new ManualClock();
  const server = {
    accepts: true,
    answers: true,
    dials: [],
    pending: [],
    disconnects: 0,
    handlers: undefined,
  };
  const request = (path) =>
    new Promise((resolve, reject) =>
      server.answers ? resolve(undefined) : server.pending.push({ path, resolve, reject }),
    );
  const end = () => {
    server.pending = [];
    queueMicrotask(() => server.handlers.onDisconnected());
  };
  const session = {
    connect({ host }) {
      server.dials.push(host);
      if (server.accepts) queueMicrotask(() => server.handlers.onConnected('0x1', TIMEOUT_MS));
      else end();
    },
    disconnect() {
      server.disconnects++;
      end();
    },
    close: end,
    exists: request,
    getData: request,
    getChildren: request,
    multi: ([{ path }]) => request(path),
  };
  const connector = {
    createSession(_timeoutMs, handlers) {
      server.handlers = handlers;
      return session;
    },
  };
  const client = await ZooKeeperClient.connect(
    { clock, random: seededRandom(1), logger: silentLogger },
    connector,
    {
      connectString,
      sessionTimeoutMs: 60_000,
      connectionTimeoutMs: 1000,
    },
  );
  const state = { expired: false };
  client.onExpired(() => (state.expired = true));
  return { clock, server, client, state, cut: end };
}

test('an idle session lives on its heartbeats, at the timeout that the server granted', async () => {
  const { clock, server, client, state } = await setUp();
  await clock.advance(5 * TIMEOUT_MS);
  expect([client.sessionTimeoutMs, state.expired, server.disconnects]).toEqual([TIMEOUT_MS, false, 0]);
});

test('a silent connection is dropped within two thirds of the timeout', async () => {
  const { clock, server, state } = await setUp();
  server.answers = false;
  await clock.advance(TIMEOUT_MS / 2);
  expect(server.disconnects).toBe(0);
  await clock.advance(TIMEOUT_MS / 6);
  expect([server.disconnects, server.dials.length, state.expired]).toEqual([1, 2, false]);
});

test('expiry counts from when the last answered request was sent, not from its answer', async () => {
  const { clock, server, client, state, cut } = await setUp();
  await clock.advance(100);
  server.answers = server.accepts = false;
  void client.exists('/slow');
  await clock.advance(400);
  server.pending[0].resolve(undefined);
  cut();
  await clock.advance(TIMEOUT_MS - 401);
  expect(state.expired).toBe(false);
  await clock.advance(1);
  expect(state.expired).toBe(true);
});

test('a call after a pause fails before any timer has run', async () => {
  const { clock, client } = await setUp();
  clock.monotonicMs = () => TIMEOUT_MS;
  await expect(client.create('/a')).rejects.toMatchObject({ code: 'SESSION_EXPIRED' });
});

test('a reply that says "expired" ends the session', async () => {
  const { server, client, state } = await setUp();
  server.answers = false;
  const read = client.getData('/a');
  server.pending[0].reject(new ZooKeeperError('SESSION_EXPIRED'));
  await expect(read).rejects.toMatchObject({ code: 'SESSION_EXPIRED' });
  expect(state.expired).toBe(true);
});

test('every server is tried at once, then with pauses, and never after close', async () => {
  const { clock, server, client, cut } = await setUp('a:1,b:1,c:1');
  server.accepts = false;
  server.dials = [];
  cut();
  await clock.advance(0);
  expect(server.dials.toSorted()).toEqual(['a', 'b', 'c']);
  await clock.advance(2000);
  const dials = server.dials.length;
  expect(dials).toBeGreaterThan(3 * 10);
  expect(dials).toBeLessThan(3 * 25);
  await client.close();
  await clock.advance(2000);
  expect(server.dials).toHaveLength(dials);
});

test('256 requests are in flight, and the heartbeat passes those that wait', async () => {
  const { clock, server, client } = await setUp();
  server.answers = false;
  for (let index = 0; index < 300; index++) void client.getData(`/${index}`);
  await clock.advance(TIMEOUT_MS / 10);
  server.pending[0].resolve(undefined);
  await clock.advance(0);
  expect(server.pending.slice(255).map(({ path }) => path)).toEqual(['/255', '/', '/256']);
});

test('after a lost connection, reads go again in order, ahead of what waited', async () => {
  const { clock, server, client, cut } = await setUp();
  server.answers = false;
  void client.getData('/first');
  const write = client.setData('/write', '');
  void client.getData('/second');
  cut();
  await expect(write).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  void client.setData('/held', '');
  await clock.advance(0);
  expect(server.pending.map(({ path }) => path)).toEqual(['/first', '/second', '/held']);
});

test('a held session keeps half its lease in hand, and outlasts an outage', async () => {
  const { clock, server, client, state, cut } = await setUp();
  client.hold(() => undefined);
  for (let step = 0; step < 100; step++) {
    await clock.advance(TIMEOUT_MS / 20);
    expect(client.leaseEndsAtMs - clock.monotonicMs()).toBeGreaterThanOrEqual(TIMEOUT_MS / 2);
  }
  server.accepts = false;
  cut();
  await clock.advance(3 * TIMEOUT_MS);
  expect([state.expired, client.leaseEndsAtMs < clock.monotonicMs()]).toEqual([false, true]);
  server.accepts = true;
  await clock.advance(200);
  expect(client.leaseEndsAtMs).toBeGreaterThan(clock.monotonicMs());
});
