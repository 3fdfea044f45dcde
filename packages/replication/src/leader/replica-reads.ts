import { KafkaError } from '@odradek/protocol';
import { type Log, rangeAt } from '@odradek/storage';
import { NO_EPOCH } from '../partition/divergence.ts';
import type { ReadReplicaRequest, ReadReplicaResponse } from '../peer-messages.ts';

/** Any replica, leader or not, gives a damaged one the batches that it asks for. */
export async function readForRepair(
  log: Log | undefined,
  { fromOffset, maxBytes, lastBatchEpoch }: ReadReplicaRequest,
  keepTombstonesMs: number,
): Promise<ReadReplicaResponse> {
  if (!log) return { kind: 'unavailable' };
  if (fromOffset < log.logStartOffset) return { kind: 'lacking', endOffset: log.logStartOffset };
  if (fromOffset >= log.logEndOffset) return { kind: 'lacking' };
  const { cleanedOffset, horizonOffset } = log.compaction;
  if (fromOffset < horizonOffset) log.keepTombstonesFor(keepTombstonesMs);
  const epoch = Math.min(lastBatchEpoch, log.lastBatchEpoch ?? NO_EPOCH);
  // A replica that has lost its epochs too can take only what is committed.
  const sharedEpoch =
    lastBatchEpoch === NO_EPOCH
      ? { leaderEpoch: NO_EPOCH, endOffset: log.highWatermark }
      : log.endOffsetForEpoch(epoch);
  try {
    const payload = await log.read(fromOffset, sharedEpoch.endOffset, maxBytes, true);
    if (payload.length === 0) return { kind: fromOffset < sharedEpoch.endOffset ? 'unavailable' : 'lacking' };
    // The horizon is taken after the read and the cleaned offset before it, so that neither flatters the batches.
    return { kind: 'batches', sharedEpoch, compaction: { ...log.compaction, cleanedOffset }, payload };
  } catch (error) {
    if (!(error instanceof KafkaError)) throw error;
    const damaged = rangeAt(log.damagedRanges, fromOffset);
    return damaged ? { kind: 'lacking', endOffset: damaged.endOffset } : { kind: 'unavailable' };
  }
}
