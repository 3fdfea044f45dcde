import type { PartitionLog } from '../log/partition-log.ts';
import { CLEANED_SUFFIX, SWAP_SUFFIX } from '../segment/file-names.ts';
import { pathOf, type FileHandle } from '../segment/file-pool.ts';
import type { Segment } from '../segment/segment.ts';

/**
 * Puts a synced `.cleaned` segment in the place of `originals`. Renaming it to `.swap` is the commit, after
 * which recovery would finish the job. Each step is durable before the next begins.
 * Returns false, having changed nothing, if `isStillValid` fails.
 */
export async function swapIn(
  log: PartitionLog,
  cleaned: Segment,
  originals: readonly Segment[],
  isStillValid: () => boolean,
  dropsTombstones: boolean,
): Promise<boolean> {
  const { folder, segments } = log.state;
  const finalName = (handle: FileHandle): string => handle.name.slice(0, handle.name.lastIndexOf('.'));
  const rename = (handle: FileHandle, name: string): void => {
    cleaned.closeFiles();
    folder.prepareChange();
    folder.disk.rename(pathOf(handle), folder.pathOf(name));
    handle.name = name;
  };

  if (!isStillValid()) return false;
  rename(cleaned.handle, finalName(cleaned.handle) + SWAP_SUFFIX);
  await folder.sync();
  if (!isStillValid()) {
    rename(cleaned.handle, finalName(cleaned.handle) + CLEANED_SUFFIX);
    await folder.sync();
    return false;
  }
  segments.replace(originals.length, cleaned);
  if (dropsTombstones) log.dropCount++;
  log.tail.dropBelow(segments.endOffsetOf(cleaned));
  await folder.discard(originals);
  await folder.sync();
  for (const handle of cleaned.handles) rename(handle, finalName(handle));
  await folder.sync();
  return true;
}
