import type { PartitionLog } from './partition-log.ts';

/**
 * Makes a future log the current one on disk. Renaming its folder is the commit: until then a restart finds
 * the old copy, and afterwards this one, whose incarnation is the greater. Nothing that is appended meanwhile
 * is reported as written before `retireOldCopy` has resolved, so either copy has all that was acknowledged.
 */
export function promoteFutureLog(log: PartitionLog, retireOldCopy: () => Promise<void>): Promise<void> {
  const { folder, segments } = log.state;
  return log.writer.withholdDuring(async () => {
    await log.writer.drain();
    await log.durability.sync();
    await log.tasks.alone(() => {
      for (const segment of segments.all) segment.closeFiles();
      folder.promote();
    });
    await log.tasks.serially(() => folder.sync());
    await log.storeMarks();
    await retireOldCopy();
  });
}
