import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { prometheusFile } from './prometheus.ts';

const promtool = async (...args: string[]) => (await promisify(execFile)('promtool', args)).stdout;

test('Prometheus accepts the configuration and its rules', async () => {
  expect(await promtool('check', 'config', prometheusFile('prometheus.yml'))).toMatch(
    /SUCCESS: \d+ rules found/,
  );
});

test('each alert is quiet while all is well, and fires on its cause', async () => {
  const cases = fileURLToPath(new URL('alert-cases.yml', import.meta.url));
  expect(await promtool('test', 'rules', cases)).toContain('SUCCESS');
});
