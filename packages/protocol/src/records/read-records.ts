import { readInt64 } from '../wire/int64.ts';
import {
  Attribute,
  BASE_TIMESTAMP,
  batchAttributes,
  batchBaseOffset,
  batchMaxTimestamp,
  batchPayload,
  batchRecordCount,
} from './batch-header.ts';
import { RecordCursor, type RecordHeader } from './record-cursor.ts';

export interface KafkaRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
}

/** Keys and values are views. Throws a KafkaError if the batch is malformed, but does not check its CRC. */
export function readRecords(buffer: Buffer, position = 0): KafkaRecord[] {
  const baseOffset = batchBaseOffset(buffer, position);
  const baseTimestamp = readInt64(buffer, position + BASE_TIMESTAMP);
  const hasAppendTime = batchAttributes(buffer, position) & Attribute.LOG_APPEND_TIME;
  const appendTimeMs = hasAppendTime ? batchMaxTimestamp(buffer, position) : undefined;
  const cursor = new RecordCursor(batchPayload(buffer, position), 0, batchRecordCount(buffer, position));
  const records: KafkaRecord[] = [];
  while (cursor.next()) {
    records.push({
      offset: baseOffset + cursor.offsetDelta,
      timestamp: appendTimeMs ?? baseTimestamp + cursor.timestampDelta,
      key: cursor.key(),
      value: cursor.value(),
      headers: cursor.headers(),
    });
  }
  return records;
}
