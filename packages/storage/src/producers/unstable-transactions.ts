import { countLeading } from '../search.ts';

export interface OpenTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

/** A marker that may yet be truncated, so that readers must not act on it. */
export interface UncommittedMarker {
  readonly offset: number;
  /** Where the oldest transaction began that was open just before it. */
  readonly firstUnstableOffset: number;
}

/** The transactions that hold back the last stable offset: those with no marker below the high watermark. */
export class UnstableTransactions {
  /** First offsets by producer id. A Map keeps the order of insertion, so they ascend. */
  readonly #open: Map<number, number>;
  readonly #markers: UncommittedMarker[];

  constructor(open: readonly OpenTransaction[] = [], markers: readonly UncommittedMarker[] = []) {
    this.#open = new Map(open.map(({ producerId, firstOffset }) => [producerId, firstOffset]));
    this.#markers = [...markers];
  }

  /** Oldest first. */
  get open(): OpenTransaction[] {
    return Array.from(this.#open, ([producerId, firstOffset]) => ({ producerId, firstOffset }));
  }

  get markers(): readonly UncommittedMarker[] {
    return this.#markers;
  }

  get firstOpenOffset(): number | undefined {
    return this.#open.values().next().value;
  }

  firstOffsetOf(producerId: number): number | undefined {
    return this.#open.get(producerId);
  }

  /** Does nothing if the producer has one open. */
  begin(producerId: number, offset: number): void {
    if (!this.#open.has(producerId)) this.#open.set(producerId, offset);
  }

  /** Returns the transaction's first offset, or undefined if it wrote nothing here. */
  end(producerId: number, markerOffset: number): number | undefined {
    const firstOffset = this.#open.get(producerId);
    if (firstOffset === undefined) return undefined;
    this.#markers.push({ offset: markerOffset, firstUnstableOffset: this.firstOpenOffset ?? firstOffset });
    this.#open.delete(producerId);
    return firstOffset;
  }

  forgetMarkersBelow(highWatermark: number): void {
    const count = countLeading(this.#markers, ({ offset }) => offset < highWatermark);
    if (count > 0) this.#markers.splice(0, count);
  }

  /** Whatever began below the high watermark and is not stable was still open at the first marker above it. */
  lastStableOffset(highWatermark: number): number {
    this.forgetMarkersBelow(highWatermark);
    return Math.min(highWatermark, this.#markers[0]?.firstUnstableOffset ?? this.firstOpenOffset ?? Infinity);
  }
}
