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
  /** Present if the broker gave the timestamp. */
  readonly isLogAppendTime?: true;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly RecordHeader[];
}

/**
 * Stands for each record of a batch in turn. A small batch can hold millions, so the broker never makes an
 * object for each. Throws a KafkaError if the batch is malformed, but does not check its CRC.
 */
export class RecordScanner implements KafkaRecord {
  readonly #payload: Buffer;
  readonly #recordCount: number;
  readonly #baseOffset: number;
  readonly #baseTimestamp: number;
  readonly #appendTimeMs: number | undefined;
  #cursor: RecordCursor;

  constructor(buffer: Buffer, position = 0, allowance?: InflationAllowance) {
    const hasAppendTime = batchAttributes(buffer, position) & Attribute.LOG_APPEND_TIME;
    this.#payload = batchPayload(buffer, position, allowance);
    this.#recordCount = batchRecordCount(buffer, position);
    this.#baseOffset = batchBaseOffset(buffer, position);
    this.#baseTimestamp = readInt64(buffer, position + BASE_TIMESTAMP);
    this.#appendTimeMs = hasAppendTime ? batchMaxTimestamp(buffer, position) : undefined;
    this.#cursor = new RecordCursor(this.#payload, 0, this.#recordCount);
  }

  /** Moves to the next record. False after the last. */
  next(): boolean {
    return this.#cursor.next();
  }

  rewind(): void {
    this.#cursor = new RecordCursor(this.#payload, 0, this.#recordCount);
  }

  get offset(): number {
    return this.#baseOffset + this.#cursor.offsetDelta;
  }

  get timestamp(): number {
    return this.#appendTimeMs ?? this.#baseTimestamp + this.#cursor.timestampDelta;
  }

  get key(): Buffer | null {
    return this.#cursor.key();
  }

  get value(): Buffer | null {
    return this.#cursor.value();
  }

  get headers(): RecordHeader[] {
    return this.#cursor.headers();
  }

  /** The record's bytes from its offset on, which are the same whatever the batch's base timestamp. */
  get tail(): Buffer {
    return this.#cursor.tail();
  }
}

/** Keys and values are views. Throws a KafkaError if the batch is malformed, but does not check its CRC. */
export function readRecords(buffer: Buffer, position = 0): KafkaRecord[] {
  const records: KafkaRecord[] = [];
  const isLogAppendTime = (batchAttributes(buffer, position) & Attribute.LOG_APPEND_TIME) !== 0;
  for (const record = new RecordScanner(buffer, position); record.next();) {
    const { offset, timestamp, key, value, headers } = record;
    const read = { offset, timestamp, key, value, headers };
    records.push(isLogAppendTime ? { ...read, isLogAppendTime } : read);
  }
  return records;
}
