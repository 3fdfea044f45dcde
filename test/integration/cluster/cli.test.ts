import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { connectCluster } from '@odradek/cluster';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { eventually } from '../../support/eventually.ts';
import { freePortRange, isAlive, makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';
import { metadataOf } from './support.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const home = makeTemporaryDirectory();
const env = { ...process.env, ODRADEK_HOME: home };
const UP = ['up', '--zookeeper', 'embedded'];

const odradek = (...args: string[]) => runProgram(process.execPath, [CLI, ...args], { env, mayFail: true });
const status = async (...args: string[]) => JSON.parse((await odradek('status', '--json', ...args)).stdout);
const registered = () => readdirSync(join(home, 'clusters'));

function inForeground(...args: string[]) {
  const program = startProgram(process.execPath, [CLI, ...args], { env });
  onTestFinished(() => void program.child.kill('SIGKILL'));
  return program;
}

afterAll(() => rmSync(home, { recursive: true, maxRetries: 5 }));

describe('a detached cluster', () => {
  let port: string;
  afterAll(() => odradek('down', '--port', port));

  it('says where it is, and is usable when the command returns', async () => {
    port = String(await freePortRange(3));
    const up = await odradek(
      ...UP,
      '--detach',
      '--no-dashboard',
      '--port',
      port,
      '--topic',
      'orders:4:2',
      '--override',
      'num.partitons=1',
    );
    expect(up.stdout).toContain(`Bootstrap servers  127.0.0.1:${port},127.0.0.1:${Number(port) + 1},`);
    expect(up.stdout).not.toContain('Dashboard');
    expect(up.stdout).toMatch(/ZooKeeper +127\.0\.0\.1:\d+ \(embedded/);
    expect([up.exitCode, up.stderr]).toEqual([0, expect.stringContaining('num.partitions')]);
    const partitions = (await metadataOf({ address: `127.0.0.1:${port}` })).partitionsOf('orders');
    expect(partitions.map(({ isrNodes }) => isrNodes.length)).toEqual([2, 2, 2, 2]);
    expect((await odradek(...UP, '--port', port)).stderr).toContain(`running on port ${port} already`);
  });

  it('kills the controller and starts it again', async () => {
    const { controller } = await status();
    expect((await odradek('kill', 'controller')).stdout).toBe(`Killed broker ${controller}.\n`);
    await (await connectCluster((await status()).address)).waitUntilHealthy();
    const after = await status();
    expect(after.brokers[controller - 1].state).toBe('stopped');
    expect(after.controller).not.toBe(controller);
    // The cluster has settled, but with two replicas a partition has none to spare.
    expect(await odradek('status', '--wait', '1')).toMatchObject({
      exitCode: 3,
      stdout: expect.stringMatching(/writes with acks=all are refused on [23] of 4 partitions of orders/),
    });
    expect((await odradek('start', 'controller')).stdout).toBe(`Started broker ${controller}.\n`);
    expect((await status('--wait')).healthy).toBe(true);
  });

  it('shows why it is not healthy', async () => {
    for (const id of ['1', '2', '3']) await odradek('pause', id);
    expect(await odradek('status')).toMatchObject({
      exitCode: 3,
      stdout: expect.stringContaining('no broker is running'),
    });
    for (const id of ['1', '2', '3'])
      expect((await odradek('resume', id)).stdout).toBe(`Resumed broker ${id}.\n`);
    expect((await odradek('status', '--wait')).exitCode).toBe(0);
  });

  it('asks which cluster is meant while two run, and forgets one that is killed', async () => {
    const second = inForeground(...UP, '--brokers', '1', '--port', '0');
    await second.waitForOutput(/The cluster is ready/);
    expect(await odradek('down')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('Choose one with --port'),
    });
    expect((await status('--port', port)).brokers).toHaveLength(3);
    second.child.kill('SIGKILL');
    await eventually(() => expect(registered()).toHaveLength(1));
  });

  it('merges and follows the logs, and leaves nothing after down', async () => {
    const times = (await odradek('logs', '--json', '--lines', '9')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).time);
    expect([times.length, times]).toEqual([9, times.toSorted()]);

    const following = inForeground('logs', '2', '--follow', '--lines', '1');
    await following.waitForOutput(/broker 2/);
    await odradek('stop', '2');
    await odradek('start', '2');
    await following.waitForOutput(/\n.*broker 2 INFO +\[main\] \[KafkaServer id=2\] started/);

    const { brokers, dataDirectory } = await status();
    expect(await odradek('down')).toMatchObject({ exitCode: 0, stdout: 'The cluster has stopped.\n' });
    expect([brokers.filter(({ pid }) => isAlive(pid)), existsSync(dataDirectory), registered()]).toEqual([
      [],
      false,
      [],
    ]);
    expect(await following.exitCode).toBe(0);
  });
});

it.skipIf(lacks('signals'))('stops in order on Ctrl+C, the controller last', async () => {
  const up = inForeground(...UP, '--port', '0', '--data-dir', join(home, 'data'));
  await up.waitForOutput(/The cluster is ready/);
  const { brokers, controller } = await status();
  // As under npm, which passes on what the terminal has sent already.
  up.child.kill('SIGINT');
  up.child.kill('SIGINT');
  expect(await up.exitCode).toBe(0);

  const lastLines = brokers.map(({ logFile }) =>
    JSON.parse(readFileSync(logFile, 'utf8').trim().split('\n').at(-1)),
  );
  for (const { msg } of lastLines) expect(msg).toBe('Shut down');
  expect(lastLines.toSorted((left, right) => left.time.localeCompare(right.time)).at(-1).broker).toBe(
    controller,
  );
});

it('is waited for while it starts, and is found until it has stopped', async () => {
  const waiting = status('--wait');
  inForeground(...UP, '--brokers', '1', '--port', '0');
  const { address, brokers } = await waiting;
  const cluster = await connectCluster(address);
  const [entry] = registered().map((name) => join(home, 'clusters', name));

  // A live process that cannot be reached for now keeps its entry.
  const text = readFileSync(entry, 'utf8');
  writeFileSync(entry, text.replace(address, address.replace(/\w+$/, '0')));
  expect([(await odradek('status')).exitCode, existsSync(entry)]).toEqual([1, true]);
  writeFileSync(entry, text);

  const following = inForeground('logs', '--follow');
  await following.waitForOutput(/started/);
  const first = odradek('down');
  await eventually(() => expect(cluster.heal()).rejects.toThrow());
  expect([(await odradek('down')).exitCode, isAlive(brokers[0].pid)]).toEqual([0, false]);
  expect([(await first).exitCode, await following.exitCode, registered()]).toEqual([0, 0, []]);
  expect(following.output()).toContain('Shut down');
});

it.each([
  [['status', '--wait', '1'], 1, 'No cluster from "odradek up" is running.'],
  [['status'], 1, 'No cluster from "odradek up" is running.'],
  [['kill', 'leader'], 2, 'Expected a broker id or "controller".'],
  [[...UP, '--port', '0', '--topic', 'orders:0'], 2, 'Expected name[:partitions[:replicas]]'],
  [
    [...UP, '--port', '0', '--brokers', '1', '--detach', '--topic', 'orders:1:3'],
    1,
    'Cannot create topic orders',
  ],
])('answers %j with one line and exit code %i', async (args, exitCode, message) => {
  const result = await odradek(...args);
  expect([result.exitCode, result.stderr.trim().split('\n')]).toEqual([
    exitCode,
    [expect.stringContaining(message)],
  ]);
});
