// Clusters that belong to a command or to a parent process.
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { isAlive, makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const home = makeTemporaryDirectory();
const env = { ...process.env, ODRADEK_HOME: home, NODE: process.execPath, CLI };
afterAll(() => rmSync(home, { recursive: true, maxRetries: 5 }));

const odradek = (...args: string[]) =>
  runProgram(process.execPath, [CLI, ...args], { env, cwd: home, mayFail: true });

function start(program: string, args: string[], variables = {}) {
  const started = startProgram(program, args, { env: { ...env, ...variables }, cwd: home });
  onTestFinished(() => void started.child.kill('SIGKILL'));
  return started;
}

/** A script that leaves a process running, says what there is to clean up, and goes on with `rest`. */
async function runScript(flags: string[], rest: string) {
  const script = `"$NODE" "$CLI" status --json; sleep 100 & echo "pids $$ $!"; ${rest}`;
  const run = start(process.execPath, [CLI, 'run', ...flags, '--', 'sh', '-c', script], {
    ODRADEK_BOOTSTRAP_SERVER: 'not an address',
  });
  const [, json, ...pids] = await run.waitForOutput(/^(\{[^]*\})\npids (\d+) (\d+)\n/m);
  const { brokers, dataDirectory, bootstrapServers } = JSON.parse(json);
  const leftovers = () => [
    ...[...pids.map(Number), brokers[0].pid].filter(isAlive),
    ...[dataDirectory].filter((path) => existsSync(path)),
  ];
  return { ...run, bootstrapServers, leftovers };
}

describe.skipIf(lacks('sh', 'signals'))('odradek run', () => {
  it('gives the command its cluster, passes a signal on, and returns its exit code', async () => {
    writeFileSync(
      join(home, 'odradek.yaml'),
      'brokers: 1\ntopics: [{ name: orders, configs: { retention.ms: 123456 } }]',
    );
    const run = await runScript(
      ['--config', 'odradek.yaml', '--report', 'failure'],
      `"$NODE" "$CLI" configs --describe --topic orders; trap 'exit 7' INT; echo "at $KAFKA_BOOTSTRAP_SERVERS."; wait`,
    );
    expect((await run.waitForOutput(/^at (.*)\.$/m))[1]).toBe(run.bootstrapServers.join());
    expect(run.output()).toMatch(/retention\.ms\W+123456/);
    expect(existsSync(join(home, 'clusters'))).toBe(false);
    run.child.kill('SIGINT');
    expect(await run.exitCode).toBe(7);
    expect(run.output()).toContain('Log of broker 1');
    expect(readdirSync(join(home, 'failure'))).toContain('broker-1.log');
    await expect.poll(run.leftovers).toEqual([]);
  });

  it('leaves nothing behind after kill -9', async () => {
    const run = await runScript(['--brokers', '1', '--name', 'suite'], 'wait');
    expect([run.leftovers().length, readdirSync(join(home, 'clusters')).length]).toEqual([4, 1]);
    run.child.kill('SIGKILL');
    await expect.poll(() => [...run.leftovers(), ...readdirSync(join(home, 'clusters'))]).toEqual([]);
  });

  it('ends a named cluster with its parent, keeps its logs, and says how a kept topic differs', async () => {
    const flags = '--detach --exit-with-parent --no-dashboard --zookeeper embedded --brokers 1';
    const parent = start('sh', [
      '-c',
      `"$NODE" "$CLI" up ${flags} --name shop --data-dir data --topic orders:3; exec sleep 100`,
    ]);
    await parent.waitForOutput(/odradek down --name shop/);
    const [topics, other] = await Promise.all(
      ['shop', 'other'].map((name) => odradek('topics', '--list', '--name', name)),
    );
    expect(topics.stdout).toBe('orders\n');
    expect(other).toMatchObject({ exitCode: 1, stderr: 'odradek: No cluster named other is running.\n' });

    parent.child.kill('SIGKILL');
    await expect.poll(() => readdirSync(join(home, 'clusters'))).toEqual([]);
    expect(await odradek('logs', '--lines', '1')).toMatchObject({
      stdout: expect.stringMatching(/broker 1 .* Shut down/),
      stderr: `The cluster has stopped. Its logs are in ${join(home, 'data')}.\n`,
    });

    const again = await odradek(
      'run',
      '--data-dir',
      'data',
      '--topic',
      'orders:12',
      './no-such-program',
      '--brokers',
    );
    expect(again.stderr).toContain('Topic orders exists with 3 partitions, not 12');
    expect(again.stderr).toContain('Cannot run ./no-such-program: there is no such program.');
    expect(again.exitCode).toBe(127);
  });
});
