// The well-known demonstration of Kafka's controller, step by step, with ZooKeeper's own shell.
import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startZooKeeper, type ZooKeeperProvider } from '../../../packages/cluster/src/zookeeper/index.ts';
import { eventually } from '../../support/eventually.ts';
import { makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';

describe.skipIf(lacks('zookeeper', 'signals'))("in ZooKeeper's shell", () => {
  let directory: string;
  let zookeeper: ZooKeeperProvider;

  beforeAll(async () => {
    directory = makeTemporaryDirectory();
    zookeeper = await startZooKeeper({ kind: 'local', dataDirectory: directory });
  });

  afterAll(async () => {
    await zookeeper.close();
    rmSync(directory, { recursive: true, force: true });
  });

  /** The line that the command prints: a list or a JSON object. */
  async function zkCli(command: string): Promise<string> {
    const homes = [process.env.ZOOKEEPER_HOME, '/usr/share/zookeeper'].filter(Boolean);
    const script = homes.map((home) => join(home, 'bin', 'zkCli.sh')).find((path) => existsSync(path));
    const { stdout } = await promisify(execFile)(script, [
      '-server',
      zookeeper.connectString,
      ...command.split(' '),
    ]);
    return stdout.split('\n').findLast((line) => /^(\[[\w, ]*\]|\{".*\})$/.test(line));
  }

  async function startBroker(id: number) {
    const properties = {
      'broker.id': id,
      listeners: 'PLAINTEXT://localhost:0',
      'zookeeper.connect': zookeeper.connectString,
      'zookeeper.session.timeout.ms': 60_000,
      'log.dirs': join(directory, `broker-${id}`),
    };
    const overrides = Object.entries(properties).flatMap(([key, value]) => ['--override', `${key}=${value}`]);
    const broker = startProgram(process.execPath, ['dist/cli.js', 'broker', ...overrides]);
    onTestFinished(async () => {
      broker.child.kill('SIGKILL');
      await broker.exitCode;
    });
    await broker.waitForOutput(/\] started/);
    return broker;
  }

  it('broker 0 is the controller until Ctrl+C, and then broker 1 is', async () => {
    const first = await startBroker(0);
    const second = await startBroker(1);
    expect(await zkCli('ls /')).toMatch(/admin, brokers, cluster, config, controller, controller_epoch/);
    expect(await zkCli('ls /brokers/ids')).toBe('[0, 1]');
    expect(JSON.parse(await zkCli('get /controller'))).toMatchObject({ version: 2, brokerid: 0 });

    first.child.kill('SIGINT');
    expect(await first.exitCode).toBe(0);
    await eventually(async () =>
      expect(JSON.parse(await zkCli('get /controller'))).toMatchObject({ brokerid: 1 }),
    );
    expect(await zkCli('ls /brokers/ids')).toBe('[1]');

    // Nobody is left to evict it, and it comes back on other ports, long before its session would expire.
    second.child.kill('SIGKILL');
    await second.exitCode;
    expect((await startBroker(1)).output()).toContain("Replacing this broker's dead registration");
  });
});
