import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { startCluster } from '@odradek/cluster';
import { runProgram } from '../../scripts/kafka/run-program.ts';
import { node, npm, ROOT } from './support.ts';

/** Version 0.2.0. */
const COMMIT = '3266077';

/** The last release's library, built from the history once, and then kept in the cache. */
export async function buildRelease(): Promise<{ startCluster: typeof startCluster }> {
  const directory = join(process.env.ODRADEK_CACHE_DIR ?? join(ROOT, '.cache'), 'releases', COMMIT);
  if (!existsSync(directory)) {
    const unfinished = `${directory}.${process.pid}`;
    mkdirSync(unfinished, { recursive: true });
    try {
      await runProgram('git', ['archive', '--output', join(unfinished, 'source.tar'), COMMIT], { cwd: ROOT });
      await runProgram('tar', ['-xf', 'source.tar'], { cwd: unfinished });
      await npm(unfinished, ['ci', '--ignore-scripts']);
      await node(unfinished, ['scripts/build.js']);
      renameSync(unfinished, directory);
    } finally {
      rmSync(unfinished, { recursive: true, force: true });
    }
  }
  return createRequire(import.meta.url)(join(directory, 'dist', 'index.cjs'));
}
