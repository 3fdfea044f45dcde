import { sep } from 'node:path';
import { DiskError, type Disk, type DiskFile } from '@odradek/platform';
import type { FaultSource } from './broker-faults.ts';

/** Whether an operation needs free space. One that does not still works on a full disk. */
type Need = 'access' | 'space';

/** A disk on which directories can break or fill up. Closing a file and releasing a lock always work. */
export function faultyDisk(disk: Disk, faults: Pick<FaultSource, 'current'>): Disk {
  const modeAt = (path: string): 'broken' | 'full' | undefined =>
    faults.current().directories.find((failed) => (path + sep).startsWith(failed.path + sep))?.mode;

  /** Gives `target` back unless the operation is to fail. */
  function guard<T>(target: T, path: string, need: Need): T {
    const mode = modeAt(path);
    if (mode === 'broken') throw new DiskError('EIO', `EIO: i/o error (injected), '${path}'`);
    if (mode === 'full' && need === 'space') {
      throw new DiskError('ENOSPC', `ENOSPC: no space left on device (injected), '${path}'`);
    }
    return target;
  }

  const needToCreate = (path: string): Need => (modeAt(path) && !disk.status(path) ? 'space' : 'access');

  const faultyFile = (file: DiskFile, path: string): DiskFile => ({
    sizeBytes: () => guard(file, path, 'access').sizeBytes(),
    write: (buffers, position) => guard(file, path, 'space').write(buffers, position),
    readSync: (position, lengthBytes) => guard(file, path, 'access').readSync(position, lengthBytes),
    read: async (position, lengthBytes) => guard(file, path, 'access').read(position, lengthBytes),
    truncate: (sizeBytes) => guard(file, path, 'access').truncate(sizeBytes),
    sync: async () => guard(file, path, 'access').sync(),
    close: () => file.close(),
  });

  return {
    makeDirectory: (path) => guard(disk, path, needToCreate(path)).makeDirectory(path),
    list: (path) => guard(disk, path, 'access').list(path),
    status: (path) => guard(disk, path, 'access').status(path),
    open: (path) => faultyFile(guard(disk, path, needToCreate(path)).open(path), path),
    readFile: (path) => guard(disk, path, 'access').readFile(path),
    writeFile: (path, data) => guard(disk, path, 'space').writeFile(path, data),
    rename: (from, to) => guard(guard(disk, from, 'access'), to, 'access').rename(from, to),
    removeFile: (path) => guard(disk, path, 'access').removeFile(path),
    removeTree: async (path) => guard(disk, path, 'access').removeTree(path),
    syncDirectory: async (path) => guard(disk, path, 'access').syncDirectory(path),
    syncFileSystem: async (path) => guard(disk, path, 'access').syncFileSystem(path),
    tryLock: (path) => guard(disk, path, 'access').tryLock(path),
    space: (path) => {
      const space = guard(disk, path, 'access').space(path);
      return modeAt(path) === 'full' ? { ...space, usableBytes: 0 } : space;
    },
  };
}
