import { batchLastOffset } from '@odradek/protocol';
import { countLeading } from '../search.ts';

/** About what the engine spends on a Buffer and on the bookkeeping for it. */
const ENTRY_OVERHEAD_BYTES = 256;

interface Entry {
  readonly tail: Tail;
  readonly batch: Buffer;
  chargedBytes: number;
  next: Entry | undefined;
}

/** The memory for the tails of all logs. The batch that came first leaves first. */
export class TailCache {
  readonly #capacityBytes: number;
  #usedBytes = 0;
  #oldest: Entry | undefined;
  #newest: Entry | undefined;

  constructor(capacityBytes: number) {
    this.#capacityBytes = capacityBytes;
  }

  /**
   * A view keeps its whole backing buffer alive, so that is what it is charged for. Of a run of views of one
   * buffer, the newest carries the charge, because it leaves last.
   */
  admit(tail: Tail, batch: Buffer): void {
    const backingBytes = batch.buffer.byteLength;
    const entry: Entry = { tail, batch, chargedBytes: backingBytes + ENTRY_OVERHEAD_BYTES, next: undefined };
    if (this.#newest?.batch.buffer === batch.buffer) {
      this.#newest.chargedBytes -= backingBytes;
      this.#usedBytes -= backingBytes;
    }
    this.#usedBytes += entry.chargedBytes;
    if (this.#newest) this.#newest.next = entry;
    this.#newest = entry;
    this.#oldest ??= entry;
    this.#evictExcess();
  }

  #evictExcess(): void {
    while (this.#oldest && this.#usedBytes > this.#capacityBytes) this.#evict(this.#oldest);
  }

  #evict(entry: Entry): void {
    this.#usedBytes -= entry.chargedBytes;
    this.#oldest = entry.next;
    // A dead entry that the collector has not reached yet must not keep the later ones alive.
    entry.next = undefined;
    if (!this.#oldest) this.#newest = undefined;
    entry.tail.forget(entry.batch);
  }
}

/** The last batches that a leader appended to one log, with none missing up to the log's end. */
export class Tail {
  readonly #cache: TailCache;
  /** Slots before `#head` have been evicted. */
  #batches: (Buffer | undefined)[] = [];
  /** Of each slot, so that a search touches no batch. */
  #lastOffsets: number[] = [];
  #head = 0;
  #startOffset = Infinity;

  constructor(cache: TailCache) {
    this.#cache = cache;
  }

  add(batch: Buffer, baseOffset: number): void {
    this.#startOffset = Math.min(this.#startOffset, baseOffset);
    this.#batches.push(batch);
    this.#lastOffsets.push(batchLastOffset(batch));
    this.#cache.admit(this, batch);
  }

  /** Undefined if `fromOffset` is not cached. */
  read(
    fromOffset: number,
    upToOffset: number,
    maxBytes: number,
    atLeastOneBatch: boolean,
  ): Buffer[] | undefined {
    if (fromOffset < this.#startOffset) return undefined;
    const found: Buffer[] = [];
    let sizeBytes = 0;
    for (let slot = this.#slotOf(fromOffset), batch; (batch = this.#batches[slot]); slot++) {
      sizeBytes += batch.length;
      const fits = sizeBytes <= maxBytes || (atLeastOneBatch && found.length === 0);
      if (!fits || batchLastOffset(batch) >= upToOffset) break;
      found.push(batch);
    }
    return found;
  }

  /** Does nothing for a batch that has already been dropped. */
  forget(batch: Buffer): void {
    if (this.#batches[this.#head] !== batch) return;
    this.#batches[this.#head++] = undefined;
    this.#startOffset = this.#head < this.#batches.length ? batchLastOffset(batch) + 1 : Infinity;
    if (this.#head * 2 < this.#batches.length) return;
    this.#batches = this.#batches.slice(this.#head);
    this.#lastOffsets = this.#lastOffsets.slice(this.#head);
    this.#head = 0;
  }

  dropBelow(offset: number): void {
    for (let batch; (batch = this.#batches[this.#head]) && this.#startOffset < offset;) this.forget(batch);
  }

  clear(): void {
    this.dropBelow(Infinity);
  }

  #slotOf(offset: number): number {
    return countLeading(this.#lastOffsets, (lastOffset) => lastOffset < offset);
  }
}
