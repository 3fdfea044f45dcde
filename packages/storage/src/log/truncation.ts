import assert from 'node:assert/strict';
import type { LocalLog } from './local-log.ts';
import { clampMarks, marksOfEmptyLog } from './log-state.ts';
import { inBackground } from './log-tasks.ts';

/** Readers see the result at once. The files may follow later, and until they have, writes wait. */
export function truncateLog(log: LocalLog, offset: number): void {
  if (offset < log.logStartOffset) {
    restartLog(log, offset);
  } else if (offset < log.logEndOffset) {
    cutBatches(log, offset);
    // The start offset lay inside a batch that has gone.
    if (log.logEndOffset < log.logStartOffset) restartLog(log, log.logStartOffset);
    clampMarks(log.state.marks, log.logEndOffset);
    // Otherwise the retry of a batch that is gone would pass for a duplicate, and a marker that is gone would count.
    log.state.snapshots.removeAbove(log.logEndOffset);
    if (log.state.producers.lastOffset >= log.logEndOffset) replayProducers(log);
  }
  log.state.epochs.truncateFromEnd(log.logEndOffset);
}

/** Empties the log, and has it go on from `offset`. */
export function restartLog(log: LocalLog, offset: number): void {
  assert(offset >= 0, `A log cannot start at offset ${offset}`);
  const { segments, marks, epochs, producers, snapshots, folder } = log.state;
  const removed = segments.restartAt(offset);
  Object.assign(marks, marksOfEmptyLog(offset));
  if (folder.name !== undefined) folder.writeHint('trimmed', offset);
  log.dropCount++;
  log.tail.clear();
  log.writer.restartAt(offset);
  epochs.truncateFromEnd(0);
  producers.clear();
  log.state.isReplayIncomplete = false;
  flushAfter(log, log.durability.cutDeeply(removed, true));
  snapshots.removeAbove(-1);
}

function cutBatches(log: LocalLog, offset: number): void {
  const { durability, writer } = log;
  const { segments, marks } = log.state;
  writer.write();
  log.tail.clear();
  const { removed = [], isInDamage = false } = offset < segments.endOffset ? segments.truncateTo(offset) : {};
  // This is the usual case after a failover, when waiting for a sync would hold up acknowledgements.
  const isShallow =
    !isInDamage &&
    removed.length === 0 &&
    segments.active.sizeBytes > 0 &&
    segments.endOffset >= Math.max(marks.recoveryPoint.offset, marks.highWatermark) &&
    !durability.isCutting &&
    !durability.hasUnsyncedCut;
  if (isShallow) durability.cutTail();
  flushAfter(log, isShallow ? Promise.resolve() : durability.cutDeeply(removed, false));
  // A log that ended earlier than it was told to would lead with committed offsets free for reuse.
  const hole = { startOffset: segments.endOffset, endOffset: offset };
  if (isInDamage) segments.skipTo(offset);
  writer.truncateTo(offset);
  if (isInDamage) log.noteDamage(hole);
}

/** Makes the producer state anew, from the last snapshot that is whole and the batches after it. */
export function replayProducers(log: LocalLog): void {
  const { state } = log;
  const nowMs = log.context.clock.nowMs();
  const { producers, snapshots, segments } = state;
  const replayFrom = snapshots.restore(
    producers,
    state.marks.cleaner.cleanedOffset,
    segments.holding(0).baseOffset,
    log.logEndOffset,
    nowMs,
  );
  state.isReplayIncomplete = false;
  const batches = segments.scan(replayFrom, (range) => {
    state.isReplayIncomplete ||= range.endOffset > log.logStartOffset;
    log.noteDamage(range);
  });
  for (const batch of batches) producers.record(batch, nowMs);
  for (const batch of log.writer.pending) producers.record(batch, nowMs);
}

function flushAfter(log: LocalLog, cut: Promise<void>): void {
  inBackground(cut.then(() => log.writer.drain()).then(() => log.flushSoon()));
}
