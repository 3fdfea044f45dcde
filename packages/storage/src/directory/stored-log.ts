import { join } from 'node:path';
import type { Disk } from '@odradek/platform';
import type { LogIdentity } from '../log.ts';
import { LOG_SUFFIX } from '../segment/file-names.ts';
import { CHECKPOINT_FILE, parseCheckpoint } from './checkpoint-format.ts';
import { parseFolderName } from './folder-names.ts';
import { readFolderIdentity } from './log-folder.ts';

export interface StoredLog {
  /** As of the last checkpoint. */
  readonly startOffset: number;
  /** Paths, oldest first. */
  readonly segmentFiles: readonly string[];
}

/** Finds a replica's files without opening its log, so a broker may be running on them. */
export function findStoredLog(
  disk: Disk,
  directories: readonly string[],
  { topic, partition }: Pick<LogIdentity, 'topic' | 'partition'>,
): StoredLog | undefined {
  const copies = directories.flatMap((directory) =>
    disk.list(directory).flatMap(({ name }) => {
      const folder = join(directory, name);
      const identity =
        parseFolderName(name)?.kind === 'current' ? readFolderIdentity(disk, folder) : undefined;
      return identity?.topic === topic && identity.partition === partition
        ? { ...identity, directory, folder }
        : [];
    }),
  );
  const [copy] = copies.sort((a, b) => b.incarnation - a.incarnation);
  if (!copy) return undefined;
  const checkpoint = parseCheckpoint(disk.readFile(join(copy.directory, CHECKPOINT_FILE))?.toString() ?? '');
  const entry = checkpoint?.entries.find(
    ({ identity, isFuture }) =>
      !isFuture && identity.topicId === copy.topicId && identity.partition === partition,
  );
  const names = disk
    .list(copy.folder)
    .map(({ name }) => name)
    .filter((name) => name.endsWith(LOG_SUFFIX));
  return {
    startOffset: entry?.marks.startOffset ?? 0,
    segmentFiles: names.sort().map((name) => join(copy.folder, name)),
  };
}
