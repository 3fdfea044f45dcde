import { ErrorCode } from '../error-codes.ts';
import { KafkaError } from '../errors.ts';

export interface RecordHeader {
  readonly key: string;
  readonly value: Buffer | null;
}

/**
 * Walks the records of a batch, checking the layout of each and making no object for any.
 * A record is: length, attributes, timestamp delta, offset delta, key, value, headers.
 */
export class RecordCursor {
  /** All of the record that follows its length. */
  bodyBytes = 0;
  timestampDelta = 0;
  offsetDelta = 0;
  /** -1 for a null key. */
  keyBytes = -1;
  headerCount = 0;
  #tailStart = 0;
  #keyStart = 0;
  #valueBytes = -1;
  #valueStart = 0;
  #headersStart = 0;
  #position: number;
  #recordsLeft: number;
  readonly #buffer: Buffer;

  /** The records run from `start` to the end of `buffer`. */
  constructor(buffer: Buffer, start: number, recordCount: number) {
    this.#buffer = buffer;
    this.#position = start;
    this.#recordsLeft = recordCount;
  }

  /** Moves to the next record. False after the last. */
  next(): boolean {
    if (this.#recordsLeft <= 0) {
      if (this.#position !== this.#buffer.length) throw malformed('bytes follow the last record');
      return false;
    }
    this.#recordsLeft--;
    this.bodyBytes = this.#varint();
    const end = this.#position + this.bodyBytes;
    this.#position++;
    this.timestampDelta = this.#varint(10);
    this.#tailStart = this.#position;
    this.offsetDelta = this.#varint();
    this.keyBytes = this.#varint();
    this.#keyStart = this.#skip(this.keyBytes);
    this.#valueBytes = this.#varint();
    this.#valueStart = this.#skip(this.#valueBytes);
    this.#headersStart = this.#position;
    this.#skipHeaders();
    if (this.#position !== end) throw malformed("a record's length is not that of its fields");
    return true;
  }

  key(): Buffer | null {
    return this.#view(this.#keyStart, this.keyBytes);
  }

  value(): Buffer | null {
    return this.#view(this.#valueStart, this.#valueBytes);
  }

  /** From the offset delta to the end of the record. */
  tail(): Buffer {
    return this.#buffer.subarray(this.#tailStart, this.#position);
  }

  headers(): RecordHeader[] {
    this.#position = this.#headersStart;
    const headers: RecordHeader[] = [];
    for (let count = this.#varint(); count > 0; count--) {
      const key = this.#buffer.toString('utf8', this.#skip(this.#varint()), this.#position);
      const valueBytes = this.#varint();
      headers.push({ key, value: this.#view(this.#skip(valueBytes), valueBytes) });
    }
    return headers;
  }

  #skipHeaders(): void {
    this.headerCount = this.#varint();
    if (this.headerCount < 0) throw malformed('a record has a negative number of headers');
    for (let count = this.headerCount; count > 0; count--) {
      const keyBytes = this.#varint();
      if (keyBytes < 0) throw malformed('a header has a null key');
      this.#skip(keyBytes);
      this.#skip(this.#varint());
    }
  }

  #view(start: number, lengthBytes: number): Buffer | null {
    return lengthBytes < 0 ? null : this.#buffer.subarray(start, start + lengthBytes);
  }

  /** Returns the position before the step. */
  #skip(lengthBytes: number): number {
    const start = this.#position;
    if (lengthBytes < -1 || lengthBytes > this.#buffer.length - start)
      throw malformed('a field has a bad length');
    if (lengthBytes > 0) this.#position = start + lengthBytes;
    return start;
  }

  /** Zigzag-encoded. Nearly all take one or two bytes. */
  #varint(maxBytes = 5): number {
    const first = this.#byte();
    if (first < 0x80) return (first >> 1) ^ -(first & 1);
    const second = this.#byte();
    const low = ((first & 0x7f) >> 1) | ((second & 0x7f) << 6);
    const magnitude = second < 0x80 ? low : low + this.#highBits(maxBytes - 2);
    return first & 1 ? -magnitude - 1 : magnitude;
  }

  #highBits(maxBytes: number): number {
    let value = 0;
    for (let count = 0, scale = 2 ** 13; count < maxBytes; count++, scale *= 128) {
      const byte = this.#byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw malformed('a varint is too long');
  }

  #byte(): number {
    const byte = this.#buffer[this.#position++];
    if (byte === undefined) throw malformed('it ends before its last record does');
    return byte;
  }
}

function malformed(reason: string): KafkaError {
  return new KafkaError(ErrorCode.INVALID_RECORD, `The batch is malformed: ${reason}`);
}
