import { readInt64 } from '../wire/int64.ts';
import {
  Attribute,
  BASE_TIMESTAMP,
  batchAttributes,
  batchBaseOffset,
  batchMaxTimestamp,
  batchPayload,
  batchRecordCount,
  type InflationAllowance,
} from './batch-header.ts';
import { RecordCursor, type RecordHeader } from './record-cursor.ts';

export interface KafkaRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
}

/** A cursor over a batch's records, and what turns its deltas into the current record's offset and timestamp. */
function openBatch(buffer: Buffer, position: number, allowance?: InflationAllowance) {
  const baseOffset = batchBaseOffset(buffer, position);
  const baseTimestamp = readInt64(buffer, position + BASE_TIMESTAMP);
  const hasAppendTime = batchAttributes(buffer, position) & Attribute.LOG_APPEND_TIME;
  const appendTimeMs = hasAppendTime ? batchMaxTimestamp(buffer, position) : undefined;
  const payload = batchPayload(buffer, position, allowance);
  const cursor = new RecordCursor(payload, 0, batchRecordCount(buffer, position));
  return {
    cursor,
    offset: () => baseOffset + cursor.offsetDelta,
    timestamp: () => appendTimeMs ?? baseTimestamp + cursor.timestampDelta,
  };
}

/** Keys and values are views. Throws a KafkaError if the batch is malformed, but does not check its CRC. */
export function readRecords(buffer: Buffer, position = 0): KafkaRecord[] {
  const { cursor, offset, timestamp } = openBatch(buffer, position);
  const records: KafkaRecord[] = [];
  while (cursor.next()) {
    records.push({
      offset: offset(),
      timestamp: timestamp(),
      key: cursor.key(),
      value: cursor.value(),
      headers: cursor.headers(),
    });
  }
  return records;
}

/** One at a time, since a small batch can hold millions of records. */
export function* recordTimes(
  batch: Buffer,
  allowance?: InflationAllowance,
): Generator<Pick<KafkaRecord, 'offset' | 'timestamp'>> {
  const { cursor, offset, timestamp } = openBatch(batch, 0, allowance);
  while (cursor.next()) yield { offset: offset(), timestamp: timestamp() };
}
