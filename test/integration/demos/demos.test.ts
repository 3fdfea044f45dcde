import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { isAlive, makeTemporaryDirectory, startProgram } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const FAILING_DEMO = fileURLToPath(new URL('failing-demo.ts', import.meta.url));
const VERIFIED = / {2}ok {3}Load: ([1-9][\d,]*) records acknowledged, \1 read back, 0 lost, 0 duplicated/g;

/** With a temporary directory of its own, in which whatever it leaves behind shows. */
function start(...args: string[]) {
  const directory = makeTemporaryDirectory();
  const env = { ...process.env, TMPDIR: directory, TEMP: directory, TSX_DISABLE_CACHE: '1' };
  const program = startProgram(process.execPath, args, { env });
  onTestFinished(async () => {
    program.child.kill();
    await program.exitCode;
    rmSync(directory, { recursive: true, force: true });
  });
  return { ...program, directory };
}

async function run(args: string[], exitCode: number): Promise<string> {
  const program = start(...args);
  expect(await program.exitCode, program.output()).toBe(exitCode);
  expect(readdirSync(program.directory)).toEqual([]);
  expect(program.output()).not.toContain(program.directory);
  return program.output();
}

function childrenOf(parent: number): number[] {
  const isChild = (pid: number) => {
    try {
      return readFileSync(`/proc/${pid}/status`, 'utf8').includes(`\nPPid:\t${parent}\n`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').map(Number).filter(isChild);
}

it('failover is the default, and shows both modes on one screen', async () => {
  const output = await run([CLI, 'demo'], 0);
  expect(output.split('\n').length).toBeLessThan(35);
  expect(output.match(VERIFIED)).toHaveLength(2);
  expect(output).toMatch(/^ +fast +session-timeout$/m);
  expect(output).toMatch(/^\/brokers\/ids before +\[1, 2, 3\] +\[1, 2, 3\]$/m);
  expect(output).toMatch(/^\/brokers\/ids after +\[\d, \d\] +\[\d, \d\]$/m);
  expect(output).toMatch(/^ +Controller elected +[\d,]+ ms +[\d,]+ ms$/m);
});

it('shutdown measures three endings at the chosen partition count', async () => {
  const output = await run([CLI, 'demo', 'shutdown', '--partitions', '30'], 0);
  expect(output.match(VERIFIED)).toHaveLength(3);
  expect(output).toMatch(/^Partitions seen offline( +\d+ of 10){2} +\d+ of \d+$/m);
  expect(output).toMatch(/^Time offline, longest( +[\d,]+ ms){3}$/m);
});

it.each([
  ['zombie', /ok +It does not acknowledge the write/],
  ['min-isr', /ok +A write is refused: NOT_ENOUGH_REPLICAS/],
  ['join', /ok +It has caught up with 3 partitions/],
  ['join --secure', /ok +It has caught up with 3 partitions/],
  ['fetchers', /num.replica.fetchers=4[^]*ok +It is in directory/],
  ['repair', /ok +Its scrub finds the damage[^]*ok +Broker \d serves 10 records/],
])('%s holds its claims', async (args, expected) => {
  const output = await run([CLI, 'demo', ...args.split(' ')], 0);
  expect(output).toMatch(expected);
  expect(output.match(VERIFIED)).toHaveLength(1);
  expect(output).toMatch(/All \d+ claims held\.\n$/);
});

it('exits with 1 when an acknowledged record is gone', async () => {
  const output = await run(['--import', 'tsx', FAILING_DEMO, 'lose'], 1);
  expect(output).toMatch(/^FAILED Load: .* 1 lost/m);
  expect(output).toContain('1 of 1 claim failed.');
});

it('exits with 1, and cleans up, when a step fails', async () => {
  expect(await run(['--import', 'tsx', FAILING_DEMO, 'throw'], 1)).toContain(
    'the demo failed: the scenery fell',
  );
});

it.skipIf(lacks('linux'))('leaves nothing behind after Ctrl+C, not even a paused broker', async () => {
  const program = start(CLI, 'demo', 'zombie');
  await program.waitForOutput(/Paused broker/);
  const pids = childrenOf(program.child.pid);
  expect(pids.length).toBeGreaterThanOrEqual(3);

  program.child.kill('SIGINT');
  expect(await program.exitCode).toBe(130);
  await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  expect(readdirSync(program.directory)).toEqual([]);
  expect(program.output()).not.toMatch(/failed/i);
});

it.each([
  [['nonsense'], 'Allowed choices are failover, shutdown, zombie, min-isr, join, fetchers, repair'],
  [['shutdown', '--partitions', '0'], 'from 3 to 10000'],
  [['join', '--partitions', '9'], 'only for the shutdown demo'],
])('refuses %j', async (args, message) => {
  expect(await run([CLI, 'demo', ...args], 2)).toContain(message);
});
