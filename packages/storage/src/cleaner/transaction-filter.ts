import {
  batchBaseOffset,
  batchLastOffset,
  batchProducerId,
  batchRecordCount,
  isTransactionalBatch,
} from '@odradek/protocol';
import type { Log } from '../log.ts';

/** Tells which of some consecutive batches of data belong to aborted transactions. They must all be stable. */
export function abortedAmong(log: Log, batches: readonly Buffer[]): (batch: Buffer) => boolean {
  const first = batches.find((batch) => isTransactionalBatch(batch));
  const last = batches.at(-1);
  if (!first || !last) return () => false;
  const aborted = log.abortedTransactions(batchBaseOffset(first), batchLastOffset(last) + 1);
  return (batch) => {
    if (!isTransactionalBatch(batch)) return false;
    const [id, offset] = [batchProducerId(batch), batchBaseOffset(batch)];
    return aborted.some(
      (each) => each.producerId === id && each.firstOffset <= offset && offset < each.lastOffset,
    );
  };
}

/** Follows a pass from the start of the log, to tell the markers that no longer end any record. */
export class SurvivingTransactions {
  readonly #producerIds = new Set<number>();

  noteData(filtered: Buffer): void {
    if (isTransactionalBatch(filtered) && batchRecordCount(filtered) > 0) {
      this.#producerIds.add(batchProducerId(filtered));
    }
  }

  /** Returns whether a record of the transaction that it ends has survived. */
  noteMarker(marker: Buffer): boolean {
    return this.#producerIds.delete(batchProducerId(marker));
  }
}
