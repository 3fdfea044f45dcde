import { batchBaseOffset, readMarker } from '@odradek/protocol';
import type { TransactionOutcome } from '../query-messages.ts';
import { type FetchBatches, type LogRecord, offsetAfter } from './log-scan.ts';

const MAX_FETCHES = 4;

export interface TransactionalLog {
  readonly fetch: FetchBatches;
  /** What a read_committed fetch at this offset is told. */
  readonly stableOutcome: (
    offset: number,
    producerId: number,
  ) => Promise<Exclude<TransactionOutcome, 'open'>>;
}

/**
 * By offset, for those of one partition's records that are in a transaction. Its producer's next marker decides. A
 * read_committed fetch alone would not do: it is told nothing beyond the first open transaction.
 */
export async function findOutcomes(
  log: TransactionalLog,
  endOffset: number,
  records: readonly LogRecord[],
): Promise<Map<number, TransactionOutcome>> {
  const outcomes = new Map<number, TransactionOutcome>();
  let undecided = records.flatMap(({ offset, transactionProducerId: producerId }) =>
    producerId === null ? [] : { offset, producerId },
  );
  let position = 0;
  for (let fetches = 0; fetches < MAX_FETCHES && undecided.length > 0 && position < endOffset; fetches++) {
    const batches = await log.fetch(Math.max(position, Math.min(...undecided.map(({ offset }) => offset))));
    for (const batch of batches) {
      const marker = readMarker(batch);
      if (!marker) continue;
      for (const { offset, producerId } of undecided)
        if (producerId === marker.producerId && offset < batchBaseOffset(batch))
          outcomes.set(offset, marker.isCommit ? 'committed' : 'aborted');
      undecided = undecided.filter(({ offset }) => !outcomes.has(offset));
    }
    position = offsetAfter(batches);
  }
  for (const { offset, producerId } of undecided)
    outcomes.set(offset, position >= endOffset ? 'open' : await log.stableOutcome(offset, producerId));
  return outcomes;
}
