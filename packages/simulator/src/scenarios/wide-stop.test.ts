import { DEFAULT_LOG_MANAGER_SETTINGS } from '@odradek/storage';
import { afterEach, expect, test, vi } from 'vitest';
import { scenario } from '../test-support/stage.ts';
import { SimulatedDisk } from '../world/disk.ts';

const WIDE = 'wide';
const PARTITIONS = Array.from({ length: DEFAULT_LOG_MANAGER_SETTINGS.minLogsToSyncFileSystem }, (_, n) => n);

afterEach(() => void vi.restoreAllMocks());

test.each([
  ['at the first sync of the file system', 1],
  ['at the second', 2],
  ['at the third', 3],
  ['after the stop', Infinity],
])('a broker with many written logs stops, and loses power %s', (_moment, fatalSync) =>
  scenario(async (stage, { a, b, c }) => {
    await stage.createTopic(
      WIDE,
      PARTITIONS.map(() => [a, b, c]),
    );
    const records = [{ value: Buffer.from('v') }];
    await Promise.all(PARTITIONS.map((partition) => stage.client.produce(WIDE, partition, records)));
    const syncs = vi.spyOn(SimulatedDisk.prototype, 'syncFileSystem');
    a.onDiskAccess = () => {
      if (syncs.mock.calls.length === fatalSync) a.losePower();
    };
    await a.stop();
    expect(syncs).toHaveBeenCalledTimes(Math.min(fatalSync, 3));
    a.onDiskAccess = () => undefined;
    a.losePower();

    const { topicId } = stage.stateOf(WIDE)!;
    let found: { isClean: boolean; endOffsets: unknown[] } | undefined;
    a.onOpen = ({ logManager }) => {
      const endOffsets = PARTITIONS.map((partition) => logManager.getLog(topicId, partition)?.logEndOffset);
      found = { isClean: logManager.stoppedCleanly, endOffsets };
    };
    await stage.heal();
    expect(found?.isClean).toBe(fatalSync === Infinity);
    if (fatalSync > 1) expect(found?.endOffsets).toEqual(PARTITIONS.map(() => 1));
    expect(stage.hasLogged(/damaged|one by one/)).toBe(false);
  })(),
);
