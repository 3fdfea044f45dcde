import { IsolationLevel } from '@odradek/protocol';
import type { Log } from '@odradek/storage';

/** Where the log ends for a consumer. */
export function visibleEndOffset(
  log: Pick<Log, 'highWatermark' | 'lastStableOffset'>,
  isolationLevel: number,
): number {
  return isolationLevel === IsolationLevel.READ_COMMITTED ? log.lastStableOffset : log.highWatermark;
}
