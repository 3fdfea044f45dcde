import {
  batchBaseOffset,
  batchLastOffset,
  batchProducerId,
  ErrorCode,
  isBatchIntact,
  isControlBatch,
  isTransactionalBatch,
  KafkaError,
  type KafkaRecord,
  readMarker,
  readRecords,
  splitBatches,
} from '@odradek/protocol';

export interface FetchedRecords {
  readonly records: KafkaRecord[];
  /** Where to fetch next. It can be well past the last record, after compaction or control batches. */
  readonly nextOffset: number;
}

interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

/** One partition's part of a Fetch response. Only a read_committed fetch is told of aborted transactions. */
interface FetchedPartition {
  readonly records: Buffer | null;
  readonly abortedTransactions: readonly AbortedTransaction[] | null;
}

/**
 * Leaves out markers and aborted records. The first batch may begin before `fetchOffset`, and the last may be cut
 * short.
 */
export function decodeFetched(fetched: FetchedPartition, fetchOffset: number): FetchedRecords {
  const records: KafkaRecord[] = [];
  const isAborted = abortedBatchFilter(fetched.abortedTransactions ?? []);
  let nextOffset = fetchOffset;
  for (const batch of fetched.records ? splitBatches(fetched.records) : []) {
    if (!isBatchIntact(batch)) {
      throw new KafkaError(
        ErrorCode.INVALID_RECORD,
        `The batch at offset ${batchBaseOffset(batch)} is corrupt`,
      );
    }
    for (const record of isAborted(batch) || isControlBatch(batch) ? [] : readRecords(batch)) {
      if (record.offset >= fetchOffset) records.push(record);
    }
    nextOffset = Math.max(nextOffset, batchLastOffset(batch) + 1);
  }
  return { records, nextOffset };
}

/** The result must see every batch, in order: a transaction lasts from its first offset to its producer's marker. */
function abortedBatchFilter(transactions: readonly AbortedTransaction[]): (batch: Buffer) => boolean {
  const latestFirst = transactions.toSorted((left, right) => right.firstOffset - left.firstOffset);
  const abortingProducerIds = new Set<number>();
  return (batch) => {
    if (!isTransactionalBatch(batch)) return false;
    for (
      let next = latestFirst.at(-1);
      next && next.firstOffset <= batchLastOffset(batch);
      next = latestFirst.at(-1)
    ) {
      abortingProducerIds.add(next.producerId);
      latestFirst.pop();
    }
    if (readMarker(batch)?.isCommit === false) abortingProducerIds.delete(batchProducerId(batch));
    return abortingProducerIds.has(batchProducerId(batch));
  };
}
