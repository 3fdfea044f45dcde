const MAX_SMALL_READ_BYTES = 1024 * 1024;
const MAX_SMALL_READS = 32;
const MAX_LARGE_READS = 4;

interface Line {
  freeCount: number;
  readonly waiting: Set<() => void>;
}

/**
 * Bounds the reads from disk that are under way. Each has its buffer from the start, so thousands at once would
 * take gigabytes, and the disk serves only a few at a time anyway. Small reads never wait for large ones.
 */
export class ReadGate {
  readonly #small: Line = { freeCount: MAX_SMALL_READS, waiting: new Set() };
  readonly #large: Line = { freeCount: MAX_LARGE_READS, waiting: new Set() };

  async run<T>(maxBytes: number, read: () => Promise<T>): Promise<T> {
    const line = maxBytes <= MAX_SMALL_READ_BYTES ? this.#small : this.#large;
    if (line.freeCount > 0) line.freeCount--;
    else await new Promise<void>((resolve) => line.waiting.add(resolve));
    try {
      return await read();
    } finally {
      const [next] = line.waiting;
      if (next && line.waiting.delete(next)) next();
      else line.freeCount++;
    }
  }
}
