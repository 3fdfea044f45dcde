import { execFile } from 'node:child_process';
import net from 'node:net';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { findInstallation } from '../../../packages/cluster/src/zookeeper/discovery/installation.ts';
import { lacks } from '../../support/requirements.ts';
import { runRandomOperations } from './random-operations.ts';
import { connect, portOf, proxyTo, sharedZooKeeper, startOwner, temporaryDirectory } from './support.ts';

const SEEDS = (process.env.ODRADEK_TEST_SEEDS ?? '1,2,3').split(',').map(Number);

describe('the embedded ZooKeeper', () => {
  const embedded = sharedZooKeeper('embedded');

  async function exchange(request: Buffer | string): Promise<string> {
    const socket = net.connect(portOf(embedded()), '127.0.0.1');
    socket.write(request);
    return Buffer.concat(await socket.toArray()).toString();
  }

  describe.skipIf(lacks('zookeeper'))('beside a real one', () => {
    const real = sharedZooKeeper('local');

    test.for(SEEDS)('gives the same results and events for seed %i', async (seed, context) => {
      const [expected, actual] = await Promise.all(
        [real(), embedded()].map(async (server) =>
          runRandomOperations(await proxyTo(context, server), seed, 700),
        ),
      );
      for (const [index, line] of expected.entries()) expect(actual[index], `step ${index}`).toBe(line);
      const events = [1, 2, 3, 4].map((type) => ` ${type} /seed`);
      const signs = [
        'NO_NODE',
        'NODE_EXISTS',
        'BAD_VERSION',
        'NOT_EMPTY',
        'NO_AUTH',
        'INVALID_ACL',
        '"err":-2',
        's000000',
        ...events,
      ];
      expect(
        signs.filter((sign) => !expected.join().includes(sign)),
        'outcomes never reached',
      ).toEqual([]);
    });

    test("serves ZooKeeper's shell", async (context) => {
      const { java, classpath } = findInstallation() as { java: string; classpath: string };
      const main = ['-XX:TieredStopAtLevel=1', '-cp', classpath, 'org.apache.zookeeper.ZooKeeperMain'];
      const shell = promisify(execFile)(java, [...main, '-server', embedded().connectString]);
      const commands = [
        'create /shell first',
        'create -s /shell/seq- x',
        'create -e /shell/mine',
        'create /kept',
        'create -e /gone',
        'get -w /shell',
        'set /shell second',
        'get -s /shell',
        'ls /shell',
        'ls -R /shell',
        'stat /shell/mine',
        'getAcl /shell',
        'getAllChildrenNumber /shell',
        'sync /shell',
        'create /secret x digest:user:hash:cdrwa',
        'get /secret',
        'addauth digest me:password',
        'create /mine hidden auth::cdrwa',
        'get /mine',
        'deleteall /shell',
        'ls /shell',
        'quit',
      ];
      shell.child.stdin?.end(`${commands.join('\n')}\n`);
      const { stdout, stderr } = await shell.catch((failure) => failure);
      const lines = `${stdout}\n${stderr}`.split(/\r?\n/);
      expect(lines).toEqual(
        expect.arrayContaining([
          'Created /shell/seq-0000000000',
          'first',
          expect.stringContaining('type:NodeDataChanged path:/shell'),
          'second',
          'dataVersion = 1',
          'numChildren = 2',
          '[mine, seq-0000000000]',
          '/shell/mine',
          expect.stringMatching(/^ephemeralOwner = 0x1[0-9a-f]{14}$/),
          "'world,'anyone",
          '2',
          'Sync is OK',
          'Insufficient permission : /secret',
          'hidden',
          'Node does not exist: /shell',
        ]),
      );
      const client = await connect(context, embedded().connectString);
      expect((await client.getData('/kept'))?.data).toEqual(Buffer.alloc(0));
      expect(await client.exists('/gone')).toBeUndefined();
    });
  });

  test('expires a silent session, and tells the watchers of its ephemerals', async (context) => {
    const proxy = await proxyTo(context, embedded());
    const owner = await connect(context, `127.0.0.1:${proxy.port}`, { sessionTimeoutMs: 2000 });
    const observer = await connect(context, embedded().connectString);
    await owner.create('/silent', '', { ephemeral: true });
    const deleted = new Promise<void>((resolve) => observer.watchData('/silent', resolve));
    expect(await observer.exists('/silent')).toBeDefined();
    proxy.refuse();
    await deleted;
    expect(await observer.exists('/silent')).toBeUndefined();
  });

  test('answers health checks, and hangs up on anything that is not its protocol', async () => {
    for (const nonsense of [
      'GET / HTTP/1.1\r\n\r\n',
      Buffer.from([0, 0, 0, 2, 1, 2]),
      Buffer.alloc(8, 0xff),
    ]) {
      expect(await exchange(nonsense)).toBe('');
    }
    expect(await exchange('ruok')).toBe('imok');
    expect(await exchange('srvr')).toContain('Mode: standalone');
  });

  test('serves replies faster than the socket takes them', async (context) => {
    const client = await connect(context, embedded().connectString);
    await client.create('/large', Buffer.alloc(500_000, 7));
    const sizes = await Promise.all(
      Array.from({ length: 60 }, async () => (await client.getData('/large'))?.data.length),
    );
    expect(new Set(sizes)).toEqual(new Set([500_000]));
  });

  test('keeps every acknowledged multi, whole, and its sessions, through kill -9', async (context) => {
    const directory = temporaryDirectory(context);
    let owner = await startOwner(context, 'embedded', directory);
    const client = await connect(context, `127.0.0.1:${owner.port}`);
    await client.multi(['/left', '/right'].map((path) => ({ type: 'create', path })));
    await client.create('/mine', '', { ephemeral: true });

    // Large enough for the journal to be compacted several times on the way.
    const data = Buffer.alloc(20_000, 1);
    const bump = () => client.multi(['/left', '/right'].map((path) => ({ type: 'setData', path, data })));
    for (const writes of [30, 130, 170]) {
      let acknowledged = 0;
      let count = 0;
      const writers = Array.from({ length: 8 }, async () => {
        while (count < writes) {
          const results = await bump();
          acknowledged = Math.max(acknowledged, results[0].stat?.version ?? 0);
          if (++count === writes) owner.kill();
        }
      });
      const settled = Promise.allSettled(writers);
      await owner.exited;
      owner = await startOwner(context, 'embedded', directory, owner.port);
      await settled;
      const [left, right] = [await client.exists('/left'), await client.exists('/right')];
      expect(left?.version).toBeGreaterThanOrEqual(acknowledged);
      expect(right?.version).toBe(left?.version);
      expect((await client.exists('/mine'))?.ephemeralOwner).toBe(client.sessionId);
    }
  });
});
