import { existsSync, readdirSync, rmSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { isAlive, makeTemporaryDirectory, startProgram } from '../../support/processes.ts';

const LIBRARY = new URL('../../../dist/index.js', import.meta.url);

function startOwner(body: string) {
  const directory = makeTemporaryDirectory();
  const script = `import { startCluster } from '${LIBRARY}';\n${body}`;
  const env = { ...process.env, TMPDIR: directory, TEMP: directory };
  const owner = startProgram(process.execPath, ['--input-type=module', '--eval', script], { env });
  onTestFinished(() => {
    owner.child.kill('SIGKILL');
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  });
  return { ...owner, directory };
}

it('leaves no process or file after kill -9 of the parent, whatever state the brokers are in', async () => {
  const owner = startOwner(`
    const cluster = await startCluster({ brokers: 4, topics: [{ name: 'orders' }] });
    await cluster.broker(1).pause();
    await cluster.broker(2).hang();
    await cluster.broker(3).kill();
    console.log(JSON.stringify(cluster.brokers.flatMap(({ pid }) => pid ?? [])));
  `);
  const pids: number[] = JSON.parse((await owner.waitForOutput(/^\[.*\]/m))[0]);
  expect([pids.filter(isAlive).length, readdirSync(owner.directory).length]).toEqual([3, 1]);

  owner.child.kill('SIGKILL');
  await eventually(() => expect([pids.filter(isAlive), readdirSync(owner.directory)]).toEqual([[], []]));
});

it('leaves no file after the parent exits in the middle of the start', async () => {
  const owner = startOwner(`
    import { readdirSync } from 'node:fs';
    import { tmpdir } from 'node:os';
    startCluster();
    setInterval(() => {
      const [path] = readdirSync(tmpdir(), { recursive: true }).filter((path) => path.endsWith('broker-3.log'));
      if (path) process.stdout.write('started ' + path + '\\n', () => process.exit());
    }, 1);
  `);
  await owner.waitForOutput(/started odradek-/);
  await eventually(() => expect(readdirSync(owner.directory)).toEqual([]));
});

it('lets the parent end by itself after a close, and after a failed start', async () => {
  const owner = startOwner(`
    await (await startCluster({ brokers: 1 })).close();
    // Fails while ports are still being reserved.
    await startCluster({ zookeeper: 'raft' }).catch(() => undefined);
    await startCluster({ overrides: { 'num.partitions': 'many' } }).catch((error) => console.log(error.message));
  `);
  expect(await owner.exitCode).toBe(0);
  expect(owner.output()).toMatch(/^Broker \d did not start: .*num\.partitions.*\n$/);
  expect([existsSync(owner.directory), readdirSync(owner.directory)]).toEqual([true, []]);
});
