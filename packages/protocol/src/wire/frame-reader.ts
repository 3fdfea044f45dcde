import { MalformedMessageError, OversizedMessageError } from '../errors.ts';

const LENGTH_BYTES = 4;
/** A chunk costs objects on the heap, however few its bytes. */
const MIN_CHUNK_COST_BYTES = 1024;

/** Cuts a TCP stream into length-prefixed frames. Memory follows the bytes received, not those claimed. */
export class FrameReader {
  readonly #maxFrameBytes: number;
  readonly #chunks: Buffer[] = [];
  /** How much of the first chunk has been taken. */
  #position = 0;
  #bufferedBytes = 0;
  /** Of the frame whose length has been taken, if any. */
  #frameBytes: number | undefined;

  constructor(maxFrameBytes: number) {
    this.#maxFrameBytes = maxFrameBytes;
  }

  /** Received and not yet returned by `next`. */
  get bufferedBytes(): number {
    return this.#bufferedBytes + (this.#frameBytes === undefined ? 0 : LENGTH_BYTES);
  }

  /** The memory that is kept alive, which for a stream that comes a byte at a time is far more than its bytes. */
  get heldBytes(): number {
    return Math.max(this.#position + this.#bufferedBytes, this.#chunks.length * MIN_CHUNK_COST_BYTES);
  }

  /** Forgets what has been received. */
  clear(): void {
    this.#chunks.length = 0;
    this.#position = 0;
    this.#bufferedBytes = 0;
    this.#frameBytes = undefined;
  }

  push(chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.#chunks.push(chunk);
    this.#bufferedBytes += chunk.length;
  }

  /** The next whole frame, without its length. It is copied only if it spans chunks. */
  next(maxFrameBytes = this.#maxFrameBytes): Buffer | undefined {
    this.#frameBytes ??= this.#take(LENGTH_BYTES)?.readInt32BE(0);
    if (this.#frameBytes === undefined) return undefined;
    if (this.#frameBytes < 0) throw new MalformedMessageError(`A frame claims ${this.#frameBytes} bytes`);
    if (this.#frameBytes > maxFrameBytes) {
      const message = `A frame claims ${this.#frameBytes} bytes, and the limit is ${maxFrameBytes}`;
      throw new OversizedMessageError('bytes', message);
    }
    const frame = this.#take(this.#frameBytes);
    if (frame) this.#frameBytes = undefined;
    return frame;
  }

  #take(lengthBytes: number): Buffer | undefined {
    if (lengthBytes > this.#bufferedBytes) return undefined;
    this.#bufferedBytes -= lengthBytes;
    const first = this.#chunks[0];
    const start = this.#position;
    if (!first || start + lengthBytes > first.length) return this.#gather(lengthBytes);
    this.#position += lengthBytes;
    if (this.#position === first.length) {
      this.#chunks.shift();
      this.#position = 0;
    }
    return first.subarray(start, start + lengthBytes);
  }

  #gather(lengthBytes: number): Buffer {
    const gathered = Buffer.allocUnsafe(lengthBytes);
    let filled = 0;
    let emptied = 0;
    for (const chunk of this.#chunks) {
      const copied = chunk.copy(gathered, filled, this.#position);
      filled += copied;
      this.#position += copied;
      if (this.#position < chunk.length) break;
      this.#position = 0;
      emptied++;
    }
    this.#chunks.splice(0, emptied);
    return gathered;
  }
}
