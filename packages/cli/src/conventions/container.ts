import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { messageOf, UserError } from '@odradek/platform';
import type { Container } from './setup.ts';

const COMMAND_TIMEOUT_MS = 30_000;

export const thisContainer: Container = {
  variables: process.env,
  readFile(path) {
    try {
      return readFileSync(path);
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
    }
  },
  run(command) {
    const { error, status, stdout } = spawnSync('bash', ['-c', command], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'inherit'],
      timeout: COMMAND_TIMEOUT_MS,
    });
    if (error) throw error;
    if (status !== 0) throw new Error(`its exit code was ${String(status)}`);
    return stdout;
  },
};
