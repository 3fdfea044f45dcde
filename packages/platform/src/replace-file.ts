import { dirname } from 'node:path';
import type { Disk } from './disk.ts';

/**
 * Atomic and durable: after any crash the file holds either its old content or the new.
 * Calls for one path must not overlap.
 */
export async function replaceFile(disk: Disk, path: string, data: Uint8Array | string): Promise<void> {
  await swapFile(disk, path, data);
  await disk.syncDirectory(dirname(path));
}

/** Like `replaceFile`, but a loss of power may bring the old content back until the caller syncs the directory. */
export async function swapFile(
  disk: Disk,
  path: string,
  data: Uint8Array | string,
  sync = (temporaryPath: string): Promise<unknown> => syncFile(disk, temporaryPath),
): Promise<void> {
  const temporaryPath = `${path}.tmp`;
  disk.writeFile(temporaryPath, data);
  await sync(temporaryPath);
  disk.rename(temporaryPath, path);
}

export async function syncFile(disk: Disk, path: string): Promise<void> {
  const file = disk.open(path);
  try {
    await file.sync();
  } finally {
    file.close();
  }
}
