/** The size of the frame that begins with these bytes. Undefined if they are too few to tell. */
export type FrameSizer = (start: Buffer) => number | undefined;

/**
 * Cuts a stream into chunks of one frame each. A frame gets its memory as soon as its size is known, so the rest
 * of it is read straight into place, and its parser has nothing to join.
 */
export class FrameGatherer {
  /** A frame that claims more gets no memory in advance. It is passed on as it comes, for its parser to judge. */
  maxFrameBytes = (): number => 0;
  readonly #sizeOf: FrameSizer;
  /** The first bytes of a frame whose size is not known yet. */
  #start: Buffer | undefined;
  #frame: Buffer | undefined;
  /** Of the present frame, whether it is gathered or passed on. */
  #missingBytes = 0;

  constructor(sizeOf: FrameSizer) {
    this.#sizeOf = sizeOf;
  }

  /** Where the next read must go, if anywhere in particular. */
  get target(): Buffer | undefined {
    return this.#frame?.subarray(-this.#missingBytes);
  }

  /** Takes the bytes of one read, and returns the chunks that are ready. Each has memory of its own. */
  take(bytes: Buffer): Buffer[] {
    const chunks: Buffer[] = [];
    if (this.#frame) {
      this.#missingBytes -= bytes.length;
      if (this.#missingBytes > 0) return chunks;
      chunks.push(this.#frame);
      this.#frame = undefined;
      return chunks;
    }
    let rest = this.#start ? Buffer.concat([this.#start, bytes]) : bytes;
    while (rest.length > 0) {
      const isNew = this.#missingBytes === 0;
      const wantedBytes = isNew ? this.#sizeOf(rest) : this.#missingBytes;
      if (wantedBytes === undefined) break;
      const isGathered = isNew && wantedBytes <= this.maxFrameBytes();
      const chunk = Buffer.allocUnsafeSlow(isGathered ? wantedBytes : Math.min(wantedBytes, rest.length));
      const copiedBytes = rest.copy(chunk);
      rest = rest.subarray(copiedBytes);
      this.#missingBytes = wantedBytes - copiedBytes;
      if (copiedBytes === chunk.length) chunks.push(chunk);
      else this.#frame = chunk;
    }
    this.#start = rest.length > 0 ? Buffer.from(rest) : undefined;
    return chunks;
  }
}
