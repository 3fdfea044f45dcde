import { join } from 'node:path';
import { nextTurn } from '@odradek/platform';
import type { LogMarks } from '../log/log-state.ts';
import { emptyLogState, recoverLog } from '../log/recovery.ts';
import type { CheckpointEntry } from './checkpoint-format.ts';
import { isFolderNameOf, parseFolderName } from './folder-names.ts';
import type { LogDirectory, StorageContext } from './log-directory.ts';
import { LogFolder, readFolderIdentity, readIdentityText, type CopyIdentity } from './log-folder.ts';

const TURN_MS = 20;

const keyOf = ({ topicId, partition, incarnation }: CopyIdentity): string =>
  `${topicId} ${partition} ${incarnation}`;

/** Recovers every log of a directory into it. Returns false if a log may have lost data without knowing which. */
export async function loadDirectory(context: StorageContext, directory: LogDirectory): Promise<boolean> {
  const { clock, logger, pool } = context;
  const entries = new Map<string, CheckpointEntry>(
    directory.inspection.checkpoint?.entries.map((entry) => [keyOf(entry.identity), entry]),
  );
  let isWhole = true;
  let turnEndMs = clock.monotonicMs() + TURN_MS;
  for (const folder of findFolders(context, directory, entries)) {
    const key = keyOf(folder.identity);
    isWhole = (await loadFolder(context, directory, folder, entries.get(key)?.marks)) && isWhole;
    entries.delete(key);
    if (clock.monotonicMs() < turnEndMs) continue;
    await nextTurn(clock);
    turnEndMs = clock.monotonicMs() + TURN_MS;
  }
  for (const { identity, isFuture, marks } of entries.values()) {
    if (Math.max(marks.highWatermark, marks.recoveryPoint.offset) <= marks.startOffset) {
      directory.adopt(emptyLogState(pool, new LogFolder(directory, identity, isFuture), marks));
    } else if (!isFuture) {
      logger.warn(`The log of ${identity.topic}-${identity.partition} is missing from ${directory.path}`);
      isWhole = false;
    }
  }
  return isWhole;
}

/** Yields the folders of logs, and sees to the removal of those that are no longer wanted. */
function* findFolders(
  { clock, logger, settings }: StorageContext,
  directory: LogDirectory,
  unfound: ReadonlyMap<string, CheckpointEntry>,
): Generator<LogFolder> {
  const { disk, path, remover, takenNames, inspection } = directory;
  const listed = new Map(Array.from(unfound.values(), ({ identity }) => [identity.incarnation, identity]));
  // partition.metadata has no checksum, but no two copies share an incarnation, and a clean stop lists them all.
  const isCredible = (name: string, identity: CopyIdentity): boolean => {
    const known = listed.get(identity.incarnation);
    if (known) return keyOf(known) === keyOf(identity) && known.topic === identity.topic;
    return !inspection.isMarkedClean && isFolderNameOf(name, identity, identity.incarnation);
  };
  const unidentified: string[] = [];
  for (const { name, isDirectory } of disk.list(path)) {
    takenNames.add(name.toLowerCase());
    const parsed = isDirectory ? parseFolderName(name) : undefined;
    if (!parsed) continue;
    if (parsed.kind === 'delete' || parsed.kind === 'stray') {
      const delayMs = parsed.kind === 'delete' ? settings.fileDeleteDelayMs : settings.setAsideDelayMs;
      remover.removeAfter(name, parsed.sinceMs + delayMs - clock.nowMs());
      continue;
    }
    const identity = readFolderIdentity(disk, join(path, name));
    if (identity && isCredible(name, identity))
      yield new LogFolder(directory, identity, parsed.kind === 'future', name);
    else unidentified.push(name);
  }
  for (const name of unidentified) {
    // After a crash, the entry of that name may be for a folder that this one has replaced.
    const text = readIdentityText(disk, join(path, name));
    const entry = [...unfound.values()].find(
      ({ identity }) =>
        isFolderNameOf(name, identity, identity.incarnation) &&
        (inspection.isMarkedClean ||
          text.includes(identity.topicId) ||
          text.includes(` ${identity.incarnation}`)),
    );
    const identity = entry?.identity ?? readFolderIdentity(disk, join(path, name));
    if (identity && isFolderNameOf(name, identity, identity.incarnation)) {
      const folder = new LogFolder(directory, identity, parseFolderName(name)?.kind === 'future', name);
      if (entry) logger.warn(`${folder.path} does not say which log it holds, but the checkpoint does`);
      if (entry) folder.writeIdentity();
      yield folder;
    } else {
      const retiredName = remover.retire(name, 'stray', settings.setAsideDelayMs);
      logger.warn(`${join(path, name)} does not say which log it holds, and was set aside as ${retiredName}`);
    }
  }
}

async function loadFolder(
  context: StorageContext,
  directory: LogDirectory,
  folder: LogFolder,
  marks: LogMarks | undefined,
): Promise<boolean> {
  if (!directory.inspection.isMarkedClean) folder.markUnsynced();
  const isCheckpointLost = directory.inspection.checkpoint === undefined;
  const { state, scannedBytes, damage, hasStoredEpochs } = await recoverLog(
    context,
    folder,
    marks,
    isCheckpointLost,
  );
  const log = directory.adopt(state);
  for (const range of damage) log.noteDamage(range);
  // The start offset can reach the disk before the batches below it do.
  if (log.logEndOffset < log.logStartOffset) log.truncateFullyAndStartAt(log.logStartOffset);
  if (scannedBytes > 0) log.noteWritten(scannedBytes);
  // It would not know the epochs of what it has lost, and as leader would make whole replicas truncate.
  return hasStoredEpochs || damage.length === 0;
}
