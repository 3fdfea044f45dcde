import { writeInt64 } from './int64.ts';
import { MAX_STRING_BYTES } from './limits.ts';

const FIRST_CHUNK_BYTES = 256;
const MAX_CHUNK_BYTES = 64 * 1024;
/** Below this, a copy costs less than one more part in the socket's write. */
const MIN_SHARED_BYTES = 1024;

/** Writes Kafka's primitive types into a list of buffers, which refers to large byte fields in place. */
export class Writer {
  readonly #parts: Buffer[] = [];
  #chunk = Buffer.allocUnsafe(FIRST_CHUNK_BYTES);
  /** Where the bytes of the chunk that are not yet in `#parts` begin. */
  #start = 0;
  #position = 0;

  boolean(value: boolean): void {
    this.int8(value ? 1 : 0);
  }

  int8(value: number): void {
    this.#reserve(1);
    this.#position = this.#chunk.writeInt8(value, this.#position);
  }

  int16(value: number): void {
    this.#reserve(2);
    this.#position = this.#chunk.writeInt16BE(value, this.#position);
  }

  uint16(value: number): void {
    this.#reserve(2);
    this.#position = this.#chunk.writeUInt16BE(value, this.#position);
  }

  int32(value: number): void {
    this.#reserve(4);
    this.#position = this.#chunk.writeInt32BE(value, this.#position);
  }

  int64(value: number): void {
    this.#reserve(8);
    writeInt64(this.#chunk, value, this.#position);
    this.#position += 8;
  }

  float64(value: number): void {
    this.#reserve(8);
    this.#position = this.#chunk.writeDoubleBE(value, this.#position);
  }

  uuid(value: string): void {
    this.#reserve(16);
    if (value.length !== 22 || this.#chunk.write(value, this.#position, 16, 'base64url') !== 16) {
      throw new RangeError(`"${value}" is not a UUID in Kafka's notation`);
    }
    this.#position += 16;
  }

  unsignedVarint(value: number): void {
    this.#reserve(5);
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.#chunk[this.#position++] = (rest & 0x7f) | 0x80;
    this.#chunk[this.#position++] = rest;
  }

  string(value: string | null, compact: boolean): void {
    const length = value === null ? -1 : Buffer.byteLength(value);
    if (length > MAX_STRING_BYTES) {
      throw new RangeError(`A string of ${length} bytes is over the protocol's limit of ${MAX_STRING_BYTES}`);
    }
    if (compact) this.unsignedVarint(length + 1);
    else this.int16(length);
    if (value === null) return;
    this.#reserve(length);
    this.#position += this.#chunk.write(value, this.#position);
  }

  bytes(value: Buffer | readonly Buffer[] | null, compact: boolean): void {
    const parts = value instanceof Uint8Array ? [value] : (value ?? []);
    this.length(value === null ? -1 : totalBytes(parts), compact);
    for (const part of parts) this.#append(part);
  }

  /** Of an array or of bytes; -1 stands for null. */
  length(length: number, compact: boolean): void {
    if (compact) this.unsignedVarint(length + 1);
    else this.int32(length);
  }

  taggedField(tag: number, content: Writer): void {
    const parts = content.finish();
    this.unsignedVarint(tag);
    this.unsignedVarint(totalBytes(parts));
    for (const part of parts) this.#append(part);
  }

  finish(): Buffer[] {
    this.#cut();
    return this.#parts;
  }

  #append(bytes: Buffer): void {
    if (bytes.length >= MIN_SHARED_BYTES) {
      this.#cut();
      this.#parts.push(bytes);
    } else {
      this.#reserve(bytes.length);
      this.#chunk.set(bytes, this.#position);
      this.#position += bytes.length;
    }
  }

  #reserve(lengthBytes: number): void {
    if (this.#position + lengthBytes <= this.#chunk.length) return;
    this.#cut();
    this.#chunk = Buffer.allocUnsafe(
      Math.max(lengthBytes, Math.min(this.#chunk.length * 4, MAX_CHUNK_BYTES)),
    );
    this.#start = this.#position = 0;
  }

  #cut(): void {
    if (this.#position > this.#start) this.#parts.push(this.#chunk.subarray(this.#start, this.#position));
    this.#start = this.#position;
  }
}

export function totalBytes(parts: readonly Uint8Array[]): number {
  let total = 0;
  for (const part of parts) total += part.length;
  return total;
}
