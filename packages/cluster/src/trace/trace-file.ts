// A broker hands its trace over through files, which outlive kill -9 and need nobody to be listening. Each broker has
// a folder of numbered segments, of which it keeps the latest few. A line of JSON is one write.
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import type { PackedEntries } from './packed-entries.ts';

const SEGMENT_COUNT = 8;
const BYTES_PER_NUMBER = 24;
const NEWLINE = 0x0a;
/** The file that a process leaves before it first holds entries back. */
const BUFFERING_MARK = 'has-buffered';

export interface Line {
  /** Of the process that wrote it. */
  readonly pid: number;
  readonly timeUs: number;
  /** What turns the monotonic clock into the time of day. */
  readonly epochOffsetMs: number;
  /** How many requests have ended at this broker, in all its runs, with this line's. */
  readonly total: number;
  /**
   * What to make of it if no line follows. `prompt`: every request is written before it is answered. `buffering`: some
   * may have been answered since. `ended`: the process has handed over everything.
   */
  readonly state: 'prompt' | 'buffering' | 'ended';
  readonly ended: PackedEntries;
  /** Each is written again when it ends. */
  readonly pending: PackedEntries;
}

/** About what the line's entries take in the reader's memory, which is what `maxBytes` bounds. */
function weightOf({ ended, pending }: Line, textBytes: number): number {
  return textBytes + BYTES_PER_NUMBER * (ended.numbers.length + pending.numbers.length);
}

function listSegments(directory: string): number[] {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const numbers = readdirSync(directory).map(Number).filter(Number.isInteger);
  return numbers.sort((left, right) => left - right);
}

/** Empty for a segment that has just been dropped. */
function readFrom(path: string, position: number): Buffer {
  let file;
  try {
    file = openSync(path, 'r');
    const bytes = Buffer.allocUnsafe(Math.max(fstatSync(file).size - position, 0));
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, position));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return Buffer.alloc(0);
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Undefined for a line that a death or a full disk has torn. */
function parseLine(text: string): Line | undefined {
  try {
    return JSON.parse(text) as Line;
  } catch {
    return undefined;
  }
}

export const mayBeBuffering = (directory: string): boolean => existsSync(join(directory, BUFFERING_MARK));

export class TraceWriter {
  /** As the broker's earlier runs left it. */
  readonly earlierTotal: number;
  readonly #directory: string;
  #segment: number;
  #file: number | undefined;
  #sizeBytes = 0;
  #hasBuffered = false;

  constructor(directory: string) {
    this.#directory = directory;
    const segments = listSegments(directory);
    this.#segment = segments.at(-1) ?? 0;
    rmSync(join(directory, BUFFERING_MARK), { force: true });
    let last: Line | undefined;
    for (const segment of segments.toReversed()) {
      const texts = last
        ? []
        : readFrom(join(directory, String(segment)), 0)
            .toString()
            .split('\n');
      while (!last && texts.length > 0) last = parseLine(texts.pop() ?? '');
    }
    this.earlierTotal = last?.total ?? 0;
  }

  /** Throws if the disk does. */
  write(line: Line, maxBytes: number): void {
    try {
      if (line.state === 'buffering' && !this.#hasBuffered) {
        writeFileSync(join(this.#directory, BUFFERING_MARK), '');
        this.#hasBuffered = true;
      }
      if (this.#sizeBytes >= maxBytes / SEGMENT_COUNT) this.#roll();
      const text = JSON.stringify(line);
      // The earlier line may be torn.
      const start = this.#file === undefined ? '\n' : '';
      this.#file ??= this.#open();
      this.#sizeBytes += weightOf(line, writeSync(this.#file, `${start}${text}\n`));
    } catch (error) {
      this.#close();
      throw error;
    }
  }

  #open(): number {
    const file = openSync(join(this.#directory, String(this.#segment)), 'a', 0o600);
    this.#sizeBytes = fstatSync(file).size;
    return file;
  }

  #roll(): void {
    this.#close();
    this.#sizeBytes = 0;
    rmSync(join(this.#directory, String(++this.#segment - SEGMENT_COUNT)), { force: true });
  }

  #close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}

export class TraceReader {
  readonly #directory: string;
  #segment = 0;
  #position = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** The whole lines that are new since the last call. */
  *read(): Generator<{ line: Line; sizeBytes: number }> {
    for (const segment of listSegments(this.#directory).filter((each) => each >= this.#segment)) {
      if (segment > this.#segment) [this.#segment, this.#position] = [segment, 0];
      const bytes = readFrom(join(this.#directory, String(segment)), this.#position);
      for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        this.#position += end + 1 - start;
        const line = end > start ? parseLine(bytes.toString('utf8', start, end)) : undefined;
        if (line) yield { line, sizeBytes: weightOf(line, end - start) };
      }
    }
  }
}
