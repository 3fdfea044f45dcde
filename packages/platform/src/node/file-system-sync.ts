import type * as ChildProcess from 'node:child_process';
import { statfsSync } from 'node:fs';
import { release } from 'node:os';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { DiskError } from '../disk.ts';
import { load } from './lazy.ts';

/** By their numbers in statfs(2). On others, such as FUSE and 9p, syncfs(2) may succeed without reaching a disk. */
const LOCAL_FILE_SYSTEMS = new Set(
  Object.values({
    ext4: 0xef53,
    xfs: 0x58465342,
    btrfs: 0x9123683e,
    f2fs: 0xf2f52010,
    overlay: 0x794c7630,
    tmpfs: 0x01021994,
  }),
);

/** Before Linux 5.8, syncfs(2) did not report writes that had failed. */
export function canTrustSyncfs(system: string, kernelRelease: string, fileSystemType: number): boolean {
  const [major = 0, minor = 0] = kernelRelease.split('.').map((part) => parseInt(part, 10));
  const reportsErrors = major > 5 || (major === 5 && minor >= 8);
  return system === 'linux' && reportsErrors && LOCAL_FILE_SYSTEMS.has(fileSystemType);
}

/** Node has no syncfs(2). The `sync` of coreutils and of BusyBox calls it. */
export async function syncFileSystem(path: string): Promise<void> {
  if (!canTrustSyncfs(process.platform, release(), statfsSync(path).type))
    throw new DiskError('ENOTSUP', 'This system cannot be relied on to sync a whole file system');
  const { execFile } = load('node:child_process') as typeof ChildProcess;
  try {
    await promisify(execFile)('sync', ['-f', resolve(path)]);
  } catch (error) {
    throw new DiskError('EIO', (error as Error).message.trim(), { cause: error });
  }
}
