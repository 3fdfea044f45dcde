import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test, type TestContext } from 'vitest';
import { UserError } from '@odradek/platform';
import type { SessionHandlers } from '@odradek/zookeeper';
import { NodeSession } from '../../../packages/zookeeper/src/adapter/node-session.ts';
import { MAX_REQUEST_BYTES, multiBytes } from '../../../packages/zookeeper/src/request-size.ts';
import { eventually } from '../../support/eventually.ts';
import { blackHole } from '../../support/fault-proxy.ts';
import { lacks } from '../../support/requirements.ts';
import { connect, expiryOf, ownZooKeeper, portOf, proxyTo, sharedZooKeeper } from './support.ts';

const SHORT = { sessionTimeoutMs: 4000 };
const ERROR_CODE_POSITION = 16;
const SESSION_MOVED = -118;

describe.skipIf(lacks('zookeeper'))('ZooKeeperClient against a real ZooKeeper', () => {
  const zookeeper = sharedZooKeeper('local');
  let chroots = 0;

  /** A client behind a proxy, and a direct one, in a chroot of their own. */
  async function setUp(context: TestContext, options?: Parameters<typeof connect>[2]) {
    const chroot = `/tests/${chroots++}`;
    const proxy = await proxyTo(context, zookeeper());
    const direct = await connect(context, zookeeper().connectString + chroot);
    const client = await connect(context, `127.0.0.1:${proxy.port}${chroot}`, options);
    return { proxy, client, direct, chroot };
  }

  describe.concurrent('over time', () => {
    test('leaves a half-open connection in time to keep the session', async (context) => {
      const { proxy, client, direct } = await setUp(context, { sessionTimeoutMs: 10_000 });
      await client.create('/mine', '', { ephemeral: true });
      proxy.links.forEach(blackHole);
      expect((await client.exists('/mine'))?.ephemeralOwner).toBe(client.sessionId);
      expect(await direct.exists('/mine')).toBeDefined();
    });

    test('gives up on a handshake that is never answered, and dials again', async (context) => {
      const proxy = await proxyTo(context, zookeeper());
      proxy.onLink = (link) => {
        blackHole(link);
        proxy.restore();
      };
      const client = await connect(context, `127.0.0.1:${proxy.port}`);
      expect(await client.exists('/')).toBeDefined();
      expect(proxy.connectionCount).toBeGreaterThan(1);
    });

    test('expires by itself while cut off, failing what waits and all that follows', async (context) => {
      const { proxy, client, direct } = await setUp(context, SHORT);
      await client.create('/mine', '', { ephemeral: true });
      proxy.refuse();
      await eventually(() => expect(client.isConnected).toBe(false));
      const waiting = Promise.allSettled([client.getData('/mine'), client.create('/late')]);
      await expiryOf(client);
      const expired = { status: 'rejected', reason: { code: 'SESSION_EXPIRED' } };
      expect(await waiting).toMatchObject([expired, expired]);

      proxy.restore();
      await expiryOf(client);
      await expect(client.exists('/')).rejects.toMatchObject({ code: 'SESSION_EXPIRED' });
      await eventually(async () => expect(await direct.getChildren('/')).toEqual([]));
    });

    test('stays alive under a stream of events', async (context) => {
      const { client, direct } = await setUp(context, SHORT);
      await client.create('/busy', '', { ephemeral: true });
      let events = 0;
      client.watchData('/busy', () => events++);
      for (const end = Date.now() + 1.5 * SHORT.sessionTimeoutMs; Date.now() < end; await delay(100)) {
        await direct.setData('/busy', 'x');
      }
      expect(events).toBeGreaterThan(1);
      expect(await client.exists('/busy')).toBeDefined();
    });

    test('keeps a session through a restart, and outwaits one that it gave up', async (context) => {
      const server = await ownZooKeeper(context, 'local');
      const patient = await connect(context, server.connectString);
      const hasty = await connect(context, server.connectString, SHORT);
      await patient.create('/patient', '', { ephemeral: true });
      await hasty.create('/hasty', '', { ephemeral: true });
      await server.kill();
      await expiryOf(hasty);
      await server.start();
      expect((await patient.exists('/patient'))?.ephemeralOwner).toBe(patient.sessionId);
      await eventually(async () => expect(await patient.exists('/hasty')).toBeUndefined());
    });

    test('expires when the server comes back empty, and a new client works', async (context) => {
      const wiped = await ownZooKeeper(context, 'local');
      const { proxy, client } = await setUp(context, SHORT);
      proxy.targetPort = portOf(wiped);
      proxy.cut();
      await expiryOf(client);
      const next = await connect(context, `127.0.0.1:${proxy.port}`);
      expect(await next.getChildren('/')).toEqual(['zookeeper']);
    });
  });

  describe('requests', () => {
    test.for(['check', 'setData', 'remove'] as const)(
      'version 0 is a version in a multi: %s',
      async (type, context) => {
        const { client } = await setUp(context);
        await client.create('/epoch');
        await client.setData('/epoch', '1', 0);
        const refused = client.multi([
          { type: 'create', path: '/state' },
          { type, path: '/epoch', data: '', version: 0 },
          { type: 'create', path: '/other' },
        ]);
        await expect(refused).rejects.toMatchObject({ code: 'BAD_VERSION', operationIndex: 1 });
        expect(await client.getChildren('/')).toEqual(['epoch']);
      },
    );

    test('takes strings, Uint8Arrays and no data, and always reads Buffers', async (context) => {
      const { client } = await setUp(context);
      await client.create('/é日本', 'héllo');
      await client.create('/bytes', new Uint8Array([9, 1, 2, 9]).subarray(1, 3));
      await client.create('/none');
      expect((await client.getData('/é日本'))?.data).toEqual(Buffer.from('héllo'));
      expect((await client.getData('/bytes'))?.data).toEqual(Buffer.from([1, 2]));
      expect((await client.getData('/none'))?.data).toEqual(Buffer.alloc(0));
      expect([await client.getData('/no'), await client.getChildren('/no')]).toEqual([undefined, undefined]);
      for (const path of ['/😀', 'relative', '/a//b', '/a/']) {
        await expect(client.getData(path)).rejects.toMatchObject({ code: 'BAD_ARGUMENTS' });
      }
    });

    test('sends the largest request that fits, and refuses one byte more without harm', async (context) => {
      const { proxy, client, chroot } = await setUp(context);
      const operations = (prefix: string, size: number) => [
        { type: 'create' as const, path: `${prefix}/big` },
        { type: 'check' as const, path: `${prefix}/big`, version: 0 },
        { type: 'setData' as const, path: `${prefix}/big`, data: Buffer.alloc(size) },
        { type: 'remove' as const, path: `${prefix}/big` },
      ];
      const room = MAX_REQUEST_BYTES - multiBytes(operations(chroot, 0));
      const connections = proxy.connectionCount;
      await expect(client.multi(operations('', room + 1))).rejects.toMatchObject({
        code: 'REQUEST_TOO_LARGE',
      });
      expect(await client.multi(operations('', room))).toHaveLength(4);
      expect(proxy.connectionCount).toBe(connections);
    });

    test('wraps the request counter', async (context) => {
      let session!: NodeSession;
      const createSession = (timeoutMs: number, handlers: SessionHandlers) =>
        (session = new NodeSession(timeoutMs, handlers));
      const { client } = await setUp(context, { connector: { createSession } });
      session.libraryClient.connectionManager.xid = 2 ** 31 - 3;
      await Promise.all(['/a', '/b', '/c', '/d', '/e'].map((path) => client.create(path)));
      expect(await client.getChildren('/')).toHaveLength(5);
    });

    test('creates its chroot, and hides it', async (context) => {
      const client = await connect(context, `${zookeeper().connectString}/deep/down`);
      expect(await client.create('/n-', '', { sequential: true })).toBe('/n-0000000000');
      await Promise.all([client.ensurePath('/a/b/c'), client.ensurePath('/a/b/d')]);
      const unrooted = await connect(context, zookeeper().connectString);
      expect((await unrooted.getChildren('/deep/down/a/b'))?.sort()).toEqual(['c', 'd']);
    });
  });

  describe('connections', () => {
    test('skips dead servers, in a list with spaces', async (context) => {
      const dead = await proxyTo(context, zookeeper());
      dead.refuse();
      const address = `127.0.0.1:${dead.port}`;
      const client = await connect(context, `${address}, ${zookeeper().connectString} , ${address}`);
      expect(await client.exists('/')).toBeDefined();
    });

    test('dials an IPv6 address', async (context) => {
      const proxy = await proxyTo(context, zookeeper());
      const client = await connect(context, `[::ffff:127.0.0.1]:${proxy.port}`);
      expect(await client.exists('/')).toBeDefined();
    });

    test('bounds the first connection, however early it gives up', async (context) => {
      const proxy = await proxyTo(context, zookeeper());
      proxy.onLink = blackHole;
      for (const connectionTimeoutMs of [0, 200]) {
        const attempt = connect(context, `127.0.0.1:${proxy.port}`, { connectionTimeoutMs });
        await expect(attempt).rejects.toThrow(UserError);
        await expect(attempt).rejects.toThrow(`Cannot reach ZooKeeper at 127.0.0.1:${proxy.port}`);
      }
    });

    test('forgets half a reply, and repeats the read', async (context) => {
      const { proxy, client } = await setUp(context);
      await client.create('/data', 'x'.repeat(1000));
      for (const link of proxy.links) {
        link.toClient = (chunk) => {
          if (chunk.length < 1000) return chunk;
          setImmediate(link.cut);
          return chunk.subarray(0, 500);
        };
      }
      expect((await client.getData('/data'))?.data).toHaveLength(1000);
      expect(proxy.connectionCount).toBeGreaterThan(1);
    });

    test('reports a write whose reply was lost as unknown, and does not repeat it', async (context) => {
      const { proxy, client, direct } = await setUp(context);
      for (const link of proxy.links) link.toClient = () => undefined;
      const outcome = client.create('/n-', '', { ephemeral: true, sequential: true }).catch((error) => error);
      await eventually(async () => expect(await direct.getChildren('/')).toHaveLength(1));
      proxy.cut();
      expect(await outcome).toMatchObject({ code: 'OUTCOME_UNKNOWN' });
      expect(await client.getChildren('/')).toEqual(['n-0000000000']);
      expect((await client.exists('/n-0000000000'))?.ephemeralOwner).toBe(client.sessionId);
    });

    test('survives an error code that the library does not know', async (context) => {
      const { proxy, client } = await setUp(context);
      for (const link of proxy.links) {
        link.toClient = (chunk) => {
          chunk.writeInt32BE(SESSION_MOVED, ERROR_CODE_POSITION);
          return chunk;
        };
      }
      expect(await client.getChildren('/')).toEqual([]);
      expect(proxy.connectionCount).toBeGreaterThan(1);
    });

    test("takes the server's word that the session has expired", async (context) => {
      const { proxy, client } = await setUp(context, { sessionTimeoutMs: 600_000 });
      // ZooKeeper answers a wrong password as it answers an expired session.
      proxy.onLink = (link) => (link.toServer = (handshake) => handshake.fill(0, handshake.length - 16));
      proxy.cut();
      await expiryOf(client);
      await expect(client.create('/a')).rejects.toMatchObject({ code: 'SESSION_EXPIRED' });
    });
  });

  describe('closing', () => {
    test('lets earlier writes finish, and removes ephemerals at once', async (context) => {
      const { client, direct } = await setUp(context);
      await client.create('/mine', '', { ephemeral: true });
      const [path] = await Promise.all([client.create('/last'), client.close(), client.close()]);
      expect(path).toBe('/last');
      expect(await direct.getChildren('/')).toEqual(['last']);
      await expect(client.exists('/')).rejects.toMatchObject({ code: 'SESSION_CLOSED' });
    });

    test('does not hang on a half-open connection', async (context) => {
      const { proxy, client } = await setUp(context);
      proxy.links.forEach(blackHole);
      const [read] = await Promise.allSettled([client.exists('/'), client.close()]);
      expect(read).toMatchObject({ reason: { code: 'SESSION_CLOSED' } });
    });

    test('from inside a failed call is not undone by a reconnection', async (context) => {
      const { proxy, client, direct } = await setUp(context);
      const connections = proxy.connectionCount;
      const closed = client.create('/a').catch(() => client.close());
      proxy.cut();
      await closed;
      // A redial is immediate, so it would come before these round trips end.
      for (let trip = 0; trip < 20; trip++) await direct.exists('/');
      expect(proxy.connectionCount).toBe(connections);
    });
  });

  describe('watches', () => {
    test('follow a znode that is missing, created, changed and deleted, once each', async (context) => {
      const { client, direct } = await setUp(context);
      const calls = { data: 0, children: 0 };
      const watch = client.watchData('/w', () => calls.data++);
      client.watchChildren('/w', () => calls.children++);
      await Promise.all(Array.from({ length: 1000 }, () => client.getData('/w')));
      const after = async (change: Promise<unknown>) => {
        await change;
        // The event comes before the first answer, and the watch is set again before the second.
        await client.exists('/');
        await client.exists('/');
        return calls;
      };
      expect(await after(direct.create('/w'))).toEqual({ data: 1, children: 1 });
      expect(await after(direct.setData('/w', 'x'))).toEqual({ data: 2, children: 1 });
      expect(await after(direct.create('/w/child'))).toEqual({ data: 2, children: 2 });
      expect(await after(direct.remove('/w/child'))).toEqual({ data: 2, children: 3 });
      expect(await after(direct.remove('/w'))).toEqual({ data: 3, children: 4 });
      watch.cancel();
      expect(await after(direct.create('/w'))).toEqual({ data: 3, children: 5 });
    });

    test('fire after an outage, even for a znode that came and went, before any read returns', async (context) => {
      const { proxy, client, direct } = await setUp(context);
      const order: string[] = [];
      client.watchData('/w', () => order.push('event'));
      await client.exists('/w');
      proxy.refuse();
      await direct.create('/w');
      await direct.remove('/w');
      const read = client.exists('/w').then(() => order.push('read'));
      proxy.restore();
      await read;
      expect(order).toEqual(['event', 'read']);
    });

    test('are restored even when their paths exceed a packet', async (context) => {
      const { proxy, client, direct } = await setUp(context);
      const paths = Array.from({ length: 1200 }, (_, index) => `/${String(index).padStart(1000, 'p')}`);
      const fired = new Set<string>();
      for (const path of paths) client.watchData(path, () => fired.add(path));
      await client.exists('/');
      proxy.cut();
      await eventually(() => expect(fired.size).toBe(paths.length));
      await client.exists('/');
      fired.clear();
      await direct.create(paths[1199]);
      await eventually(() => expect([...fired]).toEqual([paths[1199]]));
    });

    test('a listener that throws holds up neither other listeners nor replies', async (context) => {
      const { client } = await setUp(context);
      const thrown: string[] = [];
      process.setUncaughtExceptionCaptureCallback((error) => thrown.push(error.message));
      context.onTestFinished(() => process.setUncaughtExceptionCaptureCallback(null));
      let calls = 0;
      client.watchData('/w', () => {
        throw new Error('a bug');
      });
      client.watchData('/w', () => calls++);
      await Promise.all([client.create('/w'), client.exists('/w')]);
      expect([thrown, calls]).toEqual([['a bug'], 1]);
    });
  });
});
