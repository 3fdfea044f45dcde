import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { runSeed } from '@odradek/simulator';
import { beforeAll, expect, test } from 'vitest';
import { bundleSimulator } from './bundle.ts';

let script: string;
const simulate = async (...args: string[]) =>
  (await promisify(execFile)(process.execPath, [script, ...args])).stdout;

beforeAll(async () => {
  script = await bundleSimulator('simulate-test');
}, 60_000);

test('a seed gives the same trace in another process', async () => {
  const [printed, { trace }] = await Promise.all([simulate('--seed', '4'), runSeed(4)]);
  expect(printed).toContain(`seed 4: trace ${trace.hash},`);
});

test('a batch ends with its coverage and a summary', async () => {
  expect(await simulate('--seeds', '2', '--coverage')).toMatch(/cold takeover +2 [^]*2 passed, 0 failed/);
});

test('no seeds at all is a mistake', async () => {
  await expect(simulate('--seeds', '0')).rejects.toThrow(/at least 1/);
});
