import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { openPage } from '../../support/dashboard-page.ts';
import { eventually } from '../../support/eventually.ts';
import { makeTemporaryDirectory, startProgram } from '../../support/processes.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const home = makeTemporaryDirectory();
const env = { ...process.env, ODRADEK_HOME: home };
const odradek = (...args: string[]) => runProgram(process.execPath, [CLI, ...args], { env, mayFail: true });

afterAll(async () => {
  await odradek('down');
  rmSync(home, { recursive: true, maxRetries: 5 });
});

test('`up` serves a dashboard with buttons until `down`, and `dashboard` one that outlives the cluster', async () => {
  const up = await odradek(
    'up',
    '--detach',
    '--json',
    '--brokers',
    '1',
    '--port',
    '0',
    '--zookeeper',
    'embedded',
  );
  const { dashboard: url, zookeeper } = JSON.parse(up.stdout);
  expect(new URL(url).port).not.toBe('9400');
  const own = await openPage(url);
  await eventually(() => expect(own.cluster.brokers[0].actions).toContain('kill'));

  const args = ['dashboard', '--zookeeper', zookeeper.connectString, '--port', '0'];
  const { child } = startProgram(process.execPath, [CLI, ...args], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout?.on('data', (chunk) => (output += chunk));
  await eventually(() => expect(output).toContain('Ctrl+C'));
  const separate = await openPage(String(/http:\S+/.exec(output)));
  expect(separate.cluster).toMatchObject({ controllerId: 1, load: null, brokers: [{ actions: [] }] });

  await odradek('down');
  await eventually(() => {
    expect(own.socket.readyState).toBe(own.socket.CLOSED);
    expect(separate.cluster).toMatchObject({
      zookeeper: { isConnected: false },
      brokers: [{ status: 'down' }],
    });
  });
});
