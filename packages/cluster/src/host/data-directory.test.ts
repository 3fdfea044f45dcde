import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { DataDirectory } from './data-directory.ts';

const home = vi.hoisted(() => ({ path: '' }));
vi.mock('node:os', async (original) => ({ ...(await original()), homedir: () => home.path }));

it('takes a leading ~ for the home directory', async () => {
  home.path = mkdtempSync(join(tmpdir(), 'odradek-test-'));
  onTestFinished(() => rmSync(home.path, { recursive: true }));
  const directory = DataDirectory.open('~/kafka');
  await directory.close();
  expect(directory.path).toBe(join(home.path, 'kafka'));
});
