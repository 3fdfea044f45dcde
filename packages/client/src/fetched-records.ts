import {
  batchBaseOffset,
  batchLastOffset,
  ErrorCode,
  isBatchIntact,
  isControlBatch,
  KafkaError,
  type KafkaRecord,
  readRecords,
  splitBatches,
} from '@odradek/protocol';

export interface FetchedRecords {
  readonly records: KafkaRecord[];
  /** Where to fetch next. It can be well past the last record, after compaction or control batches. */
  readonly nextOffset: number;
}

/** The first batch may begin before `fetchOffset`, and the last may be cut short. */
export function decodeFetched(batches: Buffer | null, fetchOffset: number): FetchedRecords {
  const records: KafkaRecord[] = [];
  let nextOffset = fetchOffset;
  for (const batch of batches ? splitBatches(batches) : []) {
    if (!isBatchIntact(batch)) {
      throw new KafkaError(
        ErrorCode.INVALID_RECORD,
        `The batch at offset ${batchBaseOffset(batch)} is corrupt`,
      );
    }
    for (const record of isControlBatch(batch) ? [] : readRecords(batch)) {
      if (record.offset >= fetchOffset) records.push(record);
    }
    nextOffset = Math.max(nextOffset, batchLastOffset(batch) + 1);
  }
  return { records, nextOffset };
}
