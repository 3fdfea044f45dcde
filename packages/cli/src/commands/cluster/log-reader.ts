import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

/** Reads the whole lines of a file that grows. */
export class LogReader {
  readonly #file: number;
  #position = 0;

  /** Starts at the last `lineCount` lines, without reading what is before them. */
  constructor(path: string, lineCount: number) {
    this.#file = openSync(path, 'r');
    let newlinesLeft = lineCount + 1;
    for (let end = fstatSync(this.#file).size; end > 0; end -= CHUNK_BYTES) {
      const start = Math.max(end - CHUNK_BYTES, 0);
      const chunk = this.#read(start, end);
      for (let index = chunk.length - 1; index >= 0; index--) {
        if (chunk[index] !== NEWLINE || --newlinesLeft > 0) continue;
        this.#position = start + index + 1;
        return;
      }
    }
  }

  /** The lines since the last call. One that is not finished waits for the next. */
  nextLines(): string[] {
    const bytes = this.#read(this.#position, fstatSync(this.#file).size);
    const length = bytes.lastIndexOf(NEWLINE) + 1;
    this.#position += length;
    return bytes.toString('utf8', 0, length).split(/\r?\n/).slice(0, -1);
  }

  close(): void {
    closeSync(this.#file);
  }

  #read(start: number, end: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(end - start, 0));
    return bytes.subarray(0, readSync(this.#file, bytes, 0, bytes.length, start));
  }
}
