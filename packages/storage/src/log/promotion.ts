import type { LocalLog } from './local-log.ts';

/**
 * Makes a future log the current one on disk. Renaming its folder is the commit: until then a restart finds
 * the old copy, and afterwards this one, whose incarnation is the greater. Nothing that is appended meanwhile
 * is reported as written before `retireOldCopy` has resolved, so either copy has all that was acknowledged.
 */
export async function promoteFutureLog(log: LocalLog, retireOldCopy: () => Promise<void>): Promise<void> {
  const { folder, segments } = log.state;
  const rename = async (): Promise<void> => {
    await log.tasks.alone(() => {
      for (const segment of segments.all) segment.closeFiles();
      folder.promote();
    });
    await log.tasks.serially(() => folder.sync());
  };
  await log.writer.withholdDuring(async () => {
    await log.writer.drain();
    await Promise.all([log.durability.sync(), log.storeMarks()]);
    await rename();
    await log.storeMarks();
    await retireOldCopy();
  });
  // An old copy in the same directory had the plain name until now.
  await rename();
  log.flushSoon();
}
