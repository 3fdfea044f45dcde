import { MalformedMessageError, OversizedMessageError } from '../errors.ts';
import { readInt64 } from './int64.ts';
import {
  type EntryAllowance,
  MAX_MESSAGE_ELEMENTS,
  MAX_STRING_BYTES,
  STRING_BYTES_PER_ENTRY,
} from './limits.ts';

/** Reads Kafka's primitive types. Every length is checked before anything is allocated for it. */
export class Reader {
  readonly #buffer: Buffer;
  readonly #entries: EntryAllowance | undefined;
  #position = 0;
  #elementsLeft = MAX_MESSAGE_ELEMENTS;

  constructor(buffer: Buffer, entries?: EntryAllowance) {
    this.#buffer = buffer;
    this.#entries = entries;
  }

  boolean(): boolean {
    return this.int8() !== 0;
  }

  int8(): number {
    return this.#buffer.readInt8(this.#advance(1));
  }

  int16(): number {
    return this.#buffer.readInt16BE(this.#advance(2));
  }

  uint16(): number {
    return this.#buffer.readUInt16BE(this.#advance(2));
  }

  int32(): number {
    return this.#buffer.readInt32BE(this.#advance(4));
  }

  int64(): number {
    return readInt64(this.#buffer, this.#advance(8));
  }

  float64(): number {
    return this.#buffer.readDoubleBE(this.#advance(8));
  }

  uuid(): string {
    return this.#buffer.toString('base64url', this.#advance(16), this.#position);
  }

  unsignedVarint(): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 28; scale *= 128) {
      const byte = this.int8();
      value += (byte & 0x7f) * scale;
      if (byte >= 0) return value;
    }
    throw new MalformedMessageError('A varint is longer than five bytes');
  }

  string(compact: boolean, nullable: boolean): string | null {
    const length = compact ? this.unsignedVarint() - 1 : this.int16();
    if (length < 0) return nullIfAllowed(nullable);
    if (length > MAX_STRING_BYTES) throw new MalformedMessageError(`A string claims ${length} bytes`);
    if (length >= STRING_BYTES_PER_ENTRY) this.countEntries(Math.floor(length / STRING_BYTES_PER_ENTRY));
    const text = this.#buffer.toString('utf8', this.#advance(length), this.#position);
    // Each byte that is not UTF-8 becomes a character of three, and what was read must be fit to write back.
    if (length * 3 > MAX_STRING_BYTES && Buffer.byteLength(text) > MAX_STRING_BYTES) {
      throw new MalformedMessageError('A long string is not UTF-8');
    }
    return text;
  }

  /** A view, not a copy. */
  bytes(compact: boolean, nullable: boolean): Buffer | null {
    const length = compact ? this.unsignedVarint() - 1 : this.int32();
    if (length < 0) return nullIfAllowed(nullable);
    return this.#buffer.subarray(this.#advance(length), this.#position);
  }

  arrayLength(compact: boolean, nullable: boolean): number | null {
    const length = compact ? this.unsignedVarint() - 1 : this.int32();
    if (length < 0) return nullIfAllowed(nullable);
    this.#elementsLeft -= length;
    if (length > this.#buffer.length - this.#position || this.#elementsLeft < 0) {
      throw new MalformedMessageError(`An array claims ${length} elements, more than the message can hold`);
    }
    return length;
  }

  countEntries(count: number): void {
    const entries = this.#entries;
    if (!entries || (entries.used += count) <= entries.max) return;
    const message = `A request has more than ${entries.max} topics, partitions and other entries`;
    throw new OversizedMessageError('entries', message);
  }

  /** Reads a tagged field's size, and returns where the field ends. */
  beginTaggedField(): number {
    return this.unsignedVarint() + this.#position;
  }

  endTaggedField(end: number): void {
    if (end < this.#position) throw new MalformedMessageError('A tagged field overruns its size');
    this.#advance(end - this.#position);
  }

  skipTaggedFields(): void {
    for (let count = this.unsignedVarint(); count > 0; count--) {
      this.unsignedVarint();
      this.endTaggedField(this.beginTaggedField());
    }
  }

  /** Returns the position before the step. */
  #advance(lengthBytes: number): number {
    const start = this.#position;
    if (lengthBytes > this.#buffer.length - start) {
      throw new MalformedMessageError(
        `A message of ${this.#buffer.length} bytes has no room for ${lengthBytes} more at byte ${start}`,
      );
    }
    this.#position = start + lengthBytes;
    return start;
  }
}

function nullIfAllowed(nullable: boolean): null {
  if (!nullable) throw new MalformedMessageError('A field that cannot be null is null');
  return null;
}
