import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

interface FileLocks {
  waitForLock(descriptor: number): Promise<void>;
}

function cacheRoot(): string {
  return resolve(process.env.ODRADEK_CACHE_DIR ?? join(import.meta.dirname, '../../.cache'), 'kafka');
}

/**
 * Returns the cached directory of this name, which `fill` makes on first use. Processes that ask at
 * the same time take turns, and a directory appears only when it is complete.
 */
export async function cachedDirectory(
  name: string,
  fill: (directory: string) => Promise<void>,
): Promise<string> {
  const directory = join(cacheRoot(), name);
  if (existsSync(directory)) return directory;

  await mkdir(cacheRoot(), { recursive: true });
  // One lock for all entries, since two runs of Maven also share its local repository.
  const lock = await open(join(cacheRoot(), 'lock'), 'a+');
  try {
    await (createRequire(import.meta.url)('fs-native-extensions') as FileLocks).waitForLock(lock.fd);
    if (existsSync(directory)) return directory;
    const draft = `${directory}.draft`;
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft);
    await fill(draft);
    await rename(draft, directory);
    return directory;
  } finally {
    await lock.close();
  }
}
