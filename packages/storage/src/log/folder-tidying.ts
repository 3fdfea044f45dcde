import { batchLastOffset } from '@odradek/protocol';
import { TRASH_FOLDER, type LogFolder } from '../directory/log-folder.ts';
import {
  BATCH_INDEX_SUFFIX,
  CLEANED_SUFFIX,
  fileNameFor,
  LOG_SUFFIX,
  OFFSET_INDEX_SUFFIX,
  offsetsOf,
  SWAP_SUFFIX,
  TIME_INDEX_SUFFIX,
} from '../segment/file-names.ts';
import type { FilePool } from '../segment/file-pool.ts';
import { Segment } from '../segment/segment.ts';

const INDEX_SUFFIXES = [BATCH_INDEX_SUFFIX, OFFSET_INDEX_SUFFIX, TIME_INDEX_SUFFIX];

/** Finishes what a crash interrupted: completes a committed swap, and removes half-made files. Lists the folder. */
export async function tidyFolder(pool: FilePool, folder: LogFolder): Promise<string[]> {
  const list = (): string[] => folder.disk.list(folder.path).map((entry) => entry.name);
  let names = list();
  for (const baseOffset of offsetsOf(names, LOG_SUFFIX + SWAP_SUFFIX)) {
    await completeSwap(pool, folder, baseOffset, names);
    names = list();
  }
  if (names.includes(TRASH_FOLDER)) await folder.disk.removeTree(folder.pathOf(TRASH_FOLDER));
  const baseOffsets = new Set(offsetsOf(names, LOG_SUFFIX));
  const orphanIndexes = INDEX_SUFFIXES.flatMap((suffix) =>
    offsetsOf(names, suffix)
      .filter((offset) => !baseOffsets.has(offset))
      .map((offset) => fileNameFor(offset, suffix)),
  );
  for (const name of [...orphanIndexes, ...names.filter((name) => name.endsWith(CLEANED_SUFFIX))]) {
    folder.disk.removeFile(folder.pathOf(name));
  }
  return names;
}

/** A compacted segment keeps the last batch of those it replaces, so its own end says which they are. */
async function completeSwap(
  pool: FilePool,
  folder: LogFolder,
  baseOffset: number,
  names: string[],
): Promise<void> {
  const swap = new Segment(pool, folder, baseOffset, SWAP_SUFFIX);
  swap.adoptFiles();
  let endOffset = baseOffset + 1;
  for (const batch of swap.scan(0)) endOffset = batchLastOffset(batch) + 1;
  swap.retire();
  await folder.disk.syncDirectory(folder.path);
  for (const suffix of [LOG_SUFFIX, ...INDEX_SUFFIXES]) {
    for (const offset of offsetsOf(names, suffix)) {
      if (offset >= baseOffset && offset < endOffset)
        folder.disk.removeFile(folder.pathOf(fileNameFor(offset, suffix)));
    }
  }
  await folder.disk.syncDirectory(folder.path);
  folder.disk.rename(folder.pathOf(swap.handle.name), folder.pathOf(fileNameFor(baseOffset, LOG_SUFFIX)));
  await folder.disk.syncDirectory(folder.path);
}
