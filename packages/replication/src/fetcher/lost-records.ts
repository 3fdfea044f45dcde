import { buildEmptyBatch, buildMarkerBatch, KafkaError, stampBatch } from '@odradek/protocol';
import type { AbortedTransaction, Log } from '@odradek/storage';
import { NO_EPOCH } from '../partition/divergence.ts';

/** A batch counts its offsets in 32 bits, and a segment does too. */
const MAX_OFFSETS_PER_BATCH = 2 ** 29;

/**
 * The next batch of a copy, in place of records that an operator has given up. It is empty, unless a marker may
 * be among them: the damaged log still knows how each transaction ended, and readers of the copy must too.
 */
export function standInBatch(damaged: Log, copy: Log, lostEndOffset: number, nowMs: number): Buffer {
  const offset = copy.logEndOffset;
  const leaderEpoch = damaged.epochForOffset(offset) ?? copy.lastBatchEpoch ?? NO_EPOCH;
  const known = new Map(damaged.activeProducers().map((producer) => [producer.producerId, producer]));
  const marker = (producerId: number, isCommit: boolean): Buffer => {
    const { producerEpoch = 0, coordinatorEpoch = 0 } = known.get(producerId) ?? {};
    const batch = buildMarkerBatch({ producerId, producerEpoch, coordinatorEpoch, isCommit }, nowMs);
    stampBatch(batch, offset, leaderEpoch);
    return batch;
  };

  const aborted = abortedTransactions(damaged, offset, lostEndOffset);
  const endingHere = aborted?.find(({ lastOffset }) => lastOffset === offset);
  if (endingHere) return marker(endingHere.producerId, false);
  for (const { producerId, currentTxnStartOffset: firstOffset } of copy.activeProducers()) {
    if (firstOffset < 0) continue;
    const isStillOpen = known.get(producerId)?.currentTxnStartOffset === firstOffset;
    const isAborted = aborted?.some((each) => each.producerId === producerId && each.firstOffset < offset);
    // Where the outcome is lost too, no record may show that was never committed.
    if (!aborted || (!isStillOpen && !isAborted)) return marker(producerId, aborted !== undefined);
  }

  const epochEndOffset = damaged.endOffsetForEpoch(leaderEpoch).endOffset;
  const limits = [lostEndOffset, epochEndOffset, ...(aborted ?? []).map(({ lastOffset }) => lastOffset)];
  const endOffset = Math.min(offset + MAX_OFFSETS_PER_BATCH, ...limits.filter((limit) => limit > offset));
  return buildEmptyBatch(offset, endOffset - 1, leaderEpoch);
}

/** Undefined if the damage hides them. */
function abortedTransactions(
  log: Log,
  fromOffset: number,
  upToOffset: number,
): AbortedTransaction[] | undefined {
  try {
    return log.abortedTransactions(fromOffset, upToOffset);
  } catch (error) {
    if (error instanceof KafkaError) return undefined;
    throw error;
  }
}
