import { join } from 'node:path';
import { UserError, type Disk, DiskError, type FileLock, type Logger } from '@odradek/platform';
import { CHECKPOINT_FILE, parseCheckpoint, type Checkpoint } from './checkpoint-format.ts';
import { parseFolderName } from './folder-names.ts';
import { readFolderIdentity } from './log-folder.ts';
import { META_FILE, parseMetaProperties, type StoredMetaProperties } from './meta-properties.ts';

export const CLEAN_SHUTDOWN_FILE = '.kafka_cleanshutdown';
const LOCK_FILE = '.lock';

export interface Inspection {
  readonly lock: FileLock;
  /** Undefined for a new directory. */
  readonly meta: StoredMetaProperties | undefined;
  readonly checkpoint: Checkpoint | undefined;
  readonly isMarkedClean: boolean;
}

/** Locks a log directory and reads what it says of itself. It changes no data. */
export function inspectDirectory(disk: Disk, logger: Logger, path: string, brokerId: number): Inspection {
  disk.makeDirectory(path);
  const lock = disk.tryLock(join(path, LOCK_FILE));
  if (!lock) throw new UserError(`The log directory ${path} is locked: another broker is using it`);
  try {
    const meta = readMeta(disk, path, brokerId);
    const text = disk.readFile(join(path, CHECKPOINT_FILE))?.toString();
    const checkpoint = text === undefined ? undefined : parseCheckpoint(text);
    if (text !== undefined && !checkpoint)
      logger.warn(`${join(path, CHECKPOINT_FILE)} is damaged: checking every log`);
    const hasMark = disk.status(join(path, CLEAN_SHUTDOWN_FILE)) !== undefined;
    return { lock, meta, checkpoint, isMarkedClean: hasMark && checkpoint !== undefined };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** The broker that the directories belong to, unless they are new. It takes no lock, and refuses Apache Kafka's. */
export function findStoredBrokerId(disk: Disk, paths: readonly string[]): number | undefined {
  for (const metaPath of paths.map((path) => join(path, META_FILE))) {
    try {
      const text = disk.readFile(metaPath)?.toString();
      if (text !== undefined) return parseMetaProperties(text, metaPath).brokerId;
    } catch (error) {
      // Opening the logs will find that directory offline, and say so.
      if (!(error instanceof DiskError)) throw error;
    }
  }
  return undefined;
}

function readMeta(disk: Disk, path: string, brokerId: number): StoredMetaProperties | undefined {
  const metaPath = join(path, META_FILE);
  const text = disk.readFile(metaPath)?.toString();
  if (text === undefined) {
    refuseForeignFolders(disk, path);
    return undefined;
  }
  const meta = parseMetaProperties(text, metaPath);
  if (meta.brokerId !== brokerId) {
    throw new UserError(
      `The log directory ${path} belongs to broker ${meta.brokerId}, but broker.id is ${brokerId}`,
    );
  }
  return meta;
}

/** Recovery would take such a folder for the debris of a crash, and in time remove it. */
function refuseForeignFolders(disk: Disk, path: string): void {
  for (const { name, isDirectory } of disk.list(path)) {
    if (!isDirectory || !parseFolderName(name) || readFolderIdentity(disk, join(path, name))) continue;
    throw new UserError(
      `The log directory ${path} holds ${name}, which Odradek did not write. Give the broker a directory of its own`,
    );
  }
}
