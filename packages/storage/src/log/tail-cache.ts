import assert from 'node:assert/strict';
import { batchLastOffset } from '@odradek/protocol';
import { countLeading } from '../search.ts';

/** About what the engine spends on a Buffer and on the bookkeeping for it. */
const ENTRY_OVERHEAD_BYTES = 256;

/** A view keeps its whole backing buffer alive, so a run of views is charged for that, until the last leaves. */
interface Backing {
  readonly sizeBytes: number;
  viewCount: number;
}

interface Entry {
  readonly tail: Tail;
  readonly batch: Buffer;
  readonly backing: Backing;
  older: Entry | undefined;
  newer: Entry | undefined;
}

/** The memory for the tails of all logs. When it is full, the batch that came first leaves first. */
export class TailCache {
  readonly #capacityBytes: number;
  #usedBytes = 0;
  #oldest: Entry | undefined;
  #newest: Entry | undefined;

  constructor(capacityBytes: number) {
    this.#capacityBytes = capacityBytes;
  }

  admit(tail: Tail, batch: Buffer): Entry {
    const older = this.#newest;
    const backing =
      older?.batch.buffer === batch.buffer
        ? older.backing
        : { sizeBytes: batch.buffer.byteLength, viewCount: 0 };
    if (backing.viewCount++ === 0) this.#usedBytes += backing.sizeBytes;
    this.#usedBytes += ENTRY_OVERHEAD_BYTES;
    const entry: Entry = { tail, batch, backing, older, newer: undefined };
    if (older) older.newer = entry;
    else this.#oldest = entry;
    return (this.#newest = entry);
  }

  release(entry: Entry): void {
    const { older, newer, backing } = entry;
    if (--backing.viewCount === 0) this.#usedBytes -= backing.sizeBytes;
    this.#usedBytes -= ENTRY_OVERHEAD_BYTES;
    if (older) older.newer = newer;
    else this.#oldest = newer;
    if (newer) newer.older = older;
    else this.#newest = older;
    // A dead entry that the collector has not reached yet must not keep the others alive.
    entry.older = entry.newer = undefined;
  }

  evictExcess(): void {
    while (this.#oldest && this.#usedBytes > this.#capacityBytes) this.#oldest.tail.evictOldest();
  }
}

/**
 * The last batches that a leader appended to one log, with none missing up to the log's end. Committed ones stay
 * only while somebody reads such batches. Otherwise they die young, which costs the collector far less.
 */
export class Tail {
  readonly #cache: TailCache;
  /** Slots before `#head` have been dropped. */
  #entries: (Entry | undefined)[] = [];
  /** Of each slot, so that a search touches no batch. */
  #lastOffsets: number[] = [];
  #head = 0;
  #startOffset = Infinity;
  #highWatermark = 0;
  /** Where the latest reader of committed batches began. Undefined if there is none to expect. */
  #readerOffset: number | undefined;

  constructor(cache: TailCache) {
    this.#cache = cache;
  }

  add(batch: Buffer, baseOffset: number): void {
    this.#startOffset = Math.min(this.#startOffset, baseOffset);
    this.#entries.push(this.#cache.admit(this, batch));
    this.#lastOffsets.push(batchLastOffset(batch));
    this.#cache.evictExcess();
  }

  /** Undefined if `fromOffset` is not cached. */
  read(
    fromOffset: number,
    upToOffset: number,
    maxBytes: number,
    atLeastOneBatch: boolean,
  ): Buffer[] | undefined {
    if (fromOffset < this.#highWatermark) this.#readerOffset = fromOffset;
    if (fromOffset < this.#startOffset) return undefined;
    const found: Buffer[] = [];
    let sizeBytes = 0;
    for (let slot = this.#slotOf(fromOffset), batch; (batch = this.#entries[slot]?.batch); slot++) {
      sizeBytes += batch.length;
      const fits = sizeBytes <= maxBytes || (atLeastOneBatch && found.length === 0);
      if (!fits || batchLastOffset(batch) >= upToOffset) break;
      found.push(batch);
    }
    return found;
  }

  noteHighWatermark(offset: number): void {
    this.#highWatermark = offset;
    if (this.#readerOffset !== undefined) return;
    while ((this.#lastOffsets[this.#head] ?? Infinity) < offset) this.#dropOldest();
  }

  /** A reader that lets the whole cache go by has left, or is too far behind to gain from it. */
  evictOldest(): void {
    if ((this.#readerOffset ?? Infinity) < this.#startOffset) this.#readerOffset = undefined;
    this.#dropOldest();
  }

  dropBelow(offset: number): void {
    while (this.#startOffset < offset) this.#dropOldest();
  }

  clear(): void {
    this.dropBelow(Infinity);
  }

  #dropOldest(): void {
    const entry = this.#entries[this.#head];
    assert(entry, 'An empty tail has nothing to drop');
    this.#cache.release(entry);
    this.#entries[this.#head++] = undefined;
    this.#startOffset = this.#head < this.#entries.length ? batchLastOffset(entry.batch) + 1 : Infinity;
    if (this.#head * 2 < this.#entries.length) return;
    this.#entries = this.#entries.slice(this.#head);
    this.#lastOffsets = this.#lastOffsets.slice(this.#head);
    this.#head = 0;
  }

  #slotOf(offset: number): number {
    return countLeading(this.#lastOffsets, (lastOffset) => lastOffset < offset);
  }
}
