import {
  batchLastOffset,
  batchProducerId,
  isControlBatch,
  isTransactionalBatch,
  readMarker,
  readRecords,
} from '@odradek/protocol';
import type { Log } from '../index.ts';
import { batchesIn, batchOf } from './fixture.ts';

export const transactionalBatch = (
  producerId: number,
  text: string,
  baseSequence: number,
  producerEpoch = 0,
) => batchOf([text], { producerId, producerEpoch, baseSequence, isTransactional: true });

/** Appends as if the coordinator had said yes, by default with the producer's next sequence. */
export function write(log: Log, producerId: number, text: string, sequence?: number) {
  const known = log.activeProducers().find((producer) => producer.producerId === producerId);
  const batch = transactionalBatch(producerId, text, sequence ?? (known?.lastSequence ?? -1) + 1);
  return log.appendAsLeader(batch, log.latestEpoch ?? 0, { guard: log.guardTransaction(producerId, 0, -1) });
}

export function end(log: Log, producerId: number, outcome: 'commit' | 'abort', epochs = {}) {
  const marker = { producerId, producerEpoch: 0, coordinatorEpoch: 0, isCommit: outcome === 'commit' };
  return log.appendMarker({ ...marker, ...epochs }, log.latestEpoch ?? 0);
}

export async function replicate(log: Log) {
  await log.whenWritten();
  log.highWatermark = log.logEndOffset;
}

/** What a read_committed consumer is given, in the notation of `batchOf`. */
export async function readCommitted(log: Log, maxBytes = 1 << 20, fromOffset = log.logStartOffset) {
  const texts: string[] = [];
  for (let offset = fromOffset; offset < log.lastStableOffset;) {
    const batches = batchesIn(await log.read(offset, log.lastStableOffset, maxBytes, true));
    const aborted = log.abortedTransactions(offset, batchLastOffset(batches.at(-1)) + 1);
    const skipped = new Set<number>();
    for (const batch of batches) {
      while (aborted[0]?.firstOffset <= batchLastOffset(batch)) skipped.add(aborted.shift().producerId);
      if (readMarker(batch)?.isCommit === false) skipped.delete(batchProducerId(batch));
      offset = batchLastOffset(batch) + 1;
      if (isControlBatch(batch) || (isTransactionalBatch(batch) && skipped.has(batchProducerId(batch))))
        continue;
      texts.push(...readRecords(batch).map(({ key, value }) => (key ? `${key}=` : '') + (value ?? '')));
    }
  }
  return texts;
}
