// What a share partition reads of its log. Batches stay bytes: only their headers are looked at.
import {
  batchBaseOffset,
  batchLastOffset,
  batchProducerId,
  batchSizeBytes,
  isControlBatch,
  IsolationLevel,
  isTransactionalBatch,
  ListOffsetsTimestamp,
} from '@odradek/protocol';
import { offsetForTimestamp, type Partition } from '@odradek/replication';
import type { Log } from '@odradek/storage';
import type { Range } from '../ranges.ts';
import type { OffsetReset } from '../settings.ts';
import type { LogBatch } from './acquire.ts';

/** A batch, and where its bytes are. */
export interface LocatedBatch extends LogBatch {
  readonly chunk: Buffer;
  readonly position: number;
  readonly endPosition: number;
}

/** Throws KafkaError. */
export async function resetOffset(partition: Partition, reset: OffsetReset, nowMs: number): Promise<number> {
  if (reset === 'earliest') return partition.log.logStartOffset;
  const timestamp = reset === 'latest' ? ListOffsetsTimestamp.LATEST : Math.max(nowMs - reset.durationMs, 0);
  const { highWatermark } = partition;
  return (await offsetForTimestamp(partition, timestamp))?.offset ?? highWatermark;
}

/**
 * The offset from which this log differs from one that reached `endOffset` in `leaderEpoch`, if it does. Throws
 * KafkaError.
 */
export async function findDivergence(
  log: Log,
  leaderEpoch: number,
  endOffset: number,
): Promise<number | undefined> {
  const epochEndOffset = log.endOffsetForEpoch(leaderEpoch).endOffset;
  const fromOffset = Math.max(epochEndOffset, log.logStartOffset);
  if (epochEndOffset < 0 || fromOffset >= endOffset) return undefined;
  // A replica that copied a compacted log counts the gap before an epoch to that epoch. Only a batch is proof.
  const { logEndOffset } = log;
  const [chunk] = await log.read(fromOffset, logEndOffset, 1, true);
  const offset = chunk ? Math.max(batchBaseOffset(chunk), fromOffset) : logEndOffset;
  return offset < endOffset ? offset : undefined;
}

/** To be called in the turn in which the read ends. */
export function locateBatches(log: Log, chunks: readonly Buffer[], isolationLevel: number): LocatedBatch[] {
  const batches: { -readonly [Field in keyof LocatedBatch]: LocatedBatch[Field] }[] = [];
  for (const chunk of chunks) {
    for (let position = 0, endPosition; position < chunk.length; position = endPosition) {
      endPosition = position + batchSizeBytes(chunk, position);
      const [firstOffset, lastOffset] = [batchBaseOffset(chunk, position), batchLastOffset(chunk, position)];
      batches.push({ firstOffset, lastOffset, isAborted: false, chunk, position, endPosition });
    }
  }
  const [first, last] = [batches[0], batches.at(-1)];
  if (isolationLevel !== IsolationLevel.READ_COMMITTED || !first || !last) return batches;

  const aborted = log.abortedTransactions(
    Math.max(first.firstOffset, log.logStartOffset),
    last.lastOffset + 1,
  );
  const markerOffsets = new Map<number, number>();
  let index = 0;
  for (const batch of batches) {
    const { chunk, position, firstOffset, lastOffset } = batch;
    for (let next; (next = aborted[index]) && next.firstOffset <= lastOffset; index++)
      markerOffsets.set(next.producerId, next.lastOffset);
    if (!isTransactionalBatch(chunk, position) || isControlBatch(chunk, position)) continue;
    batch.isAborted = firstOffset < (markerOffsets.get(batchProducerId(chunk, position)) ?? -1);
  }
  return batches;
}

/** Views of the batches that have some of these offsets, with neighbours joined. */
export function bytesOf(batches: readonly LocatedBatch[], ranges: readonly Range[]): Buffer[] {
  const spans: { chunk: Buffer; position: number; endPosition: number }[] = [];
  let index = 0;
  for (const { firstOffset, lastOffset, chunk, position, endPosition } of batches) {
    while ((ranges[index]?.lastOffset ?? Infinity) < firstOffset) index++;
    if ((ranges[index]?.firstOffset ?? Infinity) > lastOffset) continue;
    const last = spans.at(-1);
    if (last?.chunk === chunk && last.endPosition === position) last.endPosition = endPosition;
    else spans.push({ chunk, position, endPosition });
  }
  return spans.map(({ chunk, position, endPosition }) => chunk.subarray(position, endPosition));
}

/** Guesses how many bytes hold some number of records, so that a fetch reads little more than it acquires. */
export class ReadSizer {
  static readonly #FIRST_READ_BYTES = 1024 * 1024;
  static readonly #MIN_READ_BYTES = 32 * 1024;
  #bytesPerRecord: number | undefined;
  #batchBytes = 0;

  bytesFor(recordCount: number): number {
    if (this.#bytesPerRecord === undefined) return ReadSizer.#FIRST_READ_BYTES;
    return Math.max(
      Math.ceil(recordCount * this.#bytesPerRecord + this.#batchBytes),
      ReadSizer.#MIN_READ_BYTES,
    );
  }

  note(batches: readonly LocatedBatch[]): void {
    const [first, last] = [batches[0], batches.at(-1)];
    if (!first || !last) return;
    const bytes = batches.reduce((sum, { position, endPosition }) => sum + endPosition - position, 0);
    this.#bytesPerRecord = bytes / (last.lastOffset - first.firstOffset + 1);
    this.#batchBytes = bytes / batches.length;
  }
}
