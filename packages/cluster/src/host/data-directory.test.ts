import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { DataDirectory } from './data-directory.ts';

it('takes a leading ~ for the home directory', async () => {
  const home = mkdtempSync(join(tmpdir(), 'odradek-test-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  onTestFinished(() => vi.unstubAllEnvs());
  const directory = DataDirectory.open('~/kafka');
  await directory.close();
  expect(directory.path).toBe(join(home, 'kafka'));
});
