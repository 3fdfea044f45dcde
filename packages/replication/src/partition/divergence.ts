// Truncation by leader epoch (KIP-101, KIP-279). Two logs that hold a batch of the same epoch at the same
// offset are equal up to it, so a replica cuts back until its last batch is one that its source has too.
import type { EpochEnd, Log } from '@odradek/storage';

export const NO_EPOCH = -1;

type LogShape = Pick<Log, 'logStartOffset' | 'logEndOffset' | 'endOffsetForEpoch'>;

export type Mismatch =
  | ({ readonly kind: 'diverged' } & EpochEnd)
  | { readonly kind: 'out-of-range'; readonly logStartOffset: number };

/** Why a reader that has reached `fetchOffset` cannot go on from there, or undefined if it can. */
export function findMismatch(
  source: LogShape,
  fetchOffset: number,
  lastFetchedEpoch: number,
): Mismatch | undefined {
  const { logStartOffset } = source;
  if (fetchOffset >= logStartOffset && lastFetchedEpoch >= 0) {
    const { leaderEpoch, endOffset } = source.endOffsetForEpoch(lastFetchedEpoch);
    if (endOffset < 0) return { kind: 'out-of-range', logStartOffset };
    if (leaderEpoch < lastFetchedEpoch || endOffset < fetchOffset) {
      return { kind: 'diverged', leaderEpoch, endOffset };
    }
  }
  const isInRange = fetchOffset >= logStartOffset && fetchOffset <= source.logEndOffset;
  return isInRange ? undefined : { kind: 'out-of-range', logStartOffset };
}

/** Where to cut a log, given the end in its source of the greatest epoch that they may share. */
export function truncationOffset(log: LogShape, sourceEnd: EpochEnd): number {
  const ownEndOffset = log.endOffsetForEpoch(sourceEnd.leaderEpoch).endOffset;
  return Math.min(sourceEnd.endOffset, ownEndOffset < 0 ? log.logEndOffset : ownEndOffset);
}
