import type { LoadCounts } from './figures.ts';

const MAX_READ_RUNS = 10_000;

/**
 * The account of one partition, whose records are numbered from 0 and acknowledged in order.
 * A record is lost when the reader passes its offset without meeting it, or when its offset is given again.
 */
export class Ledger implements LoadCounts {
  acknowledged = 0;
  read = 0;
  lost = 0;
  duplicated = 0;
  /** Where the reader goes on. Undefined until the first acknowledgement. */
  position: number | undefined;
  /** The offset of each acknowledged record that is neither read nor lost, by its number. */
  readonly #unread = new Map<number, number>();
  /** The reader can be ahead of the acknowledgement. */
  readonly #readEarly = new Set<number>();
  /** The offsets of the records that count as read. There is one run, unless others write to the partition too. */
  readonly #readRuns: { start: number; end: number }[] = [];
  #acknowledgedEnd = 0;

  get unreadCount(): number {
    return this.#unread.size;
  }

  /** Returns whether the reader must go to a new `position`. */
  onAcknowledged(count: number, baseOffset: number): boolean {
    if (baseOffset < this.#acknowledgedEnd) this.#onTruncated(baseOffset);
    this.#acknowledgedEnd = baseOffset + count;
    const before = this.position;
    for (let offset = baseOffset; offset < baseOffset + count; offset++) {
      const number = this.acknowledged++;
      if (this.#readEarly.delete(number)) {
        this.#countAsRead(offset);
      } else {
        this.#unread.set(number, offset);
        this.position = Math.min(this.position ?? offset, offset);
      }
    }
    return this.position !== before;
  }

  onRead(number: number): void {
    const offset = this.#unread.get(number);
    this.#unread.delete(number);
    if (offset !== undefined) this.#countAsRead(offset);
    else if (number < this.acknowledged || this.#readEarly.has(number)) this.duplicated++;
    else this.#readEarly.add(number);
  }

  /** After `onRead` for all the records before `position`. */
  onPosition(position: number): void {
    this.position = position;
    for (const [number, offset] of this.#unread) {
      if (offset >= position) break;
      this.#unread.delete(number);
      this.lost++;
    }
  }

  #countAsRead(offset: number): void {
    this.read++;
    const last = this.#readRuns.at(-1);
    if (last?.end === offset) last.end++;
    else if (this.#readRuns.push({ start: offset, end: offset + 1 }) > MAX_READ_RUNS) this.#readRuns.shift();
  }

  /** The log was cut back, as by an unclean election. Records that had been read are lost all the same. */
  #onTruncated(endOffset: number): void {
    for (const [number, offset] of this.#unread) {
      if (offset >= endOffset && this.#unread.delete(number)) this.lost++;
    }
    for (const run of this.#readRuns) {
      const cutCount = Math.max(run.end - Math.max(run.start, endOffset), 0);
      run.end -= cutCount;
      this.read -= cutCount;
      this.lost += cutCount;
    }
  }
}

export function sumCounts(parts: readonly LoadCounts[]): LoadCounts {
  const sum = (name: keyof LoadCounts): number => parts.reduce((total, part) => total + part[name], 0);
  return {
    acknowledged: sum('acknowledged'),
    read: sum('read'),
    lost: sum('lost'),
    duplicated: sum('duplicated'),
  };
}
