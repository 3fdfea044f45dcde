import type { LogFolder } from '../directory/log-folder.ts';
import { fileNameFor, SNAPSHOT_SUFFIX } from '../segment/file-names.ts';
import type { SegmentList } from '../segment/segment-list.ts';
import type { ProducerState } from './producer-state.ts';
import { decodeSnapshot, encodeSnapshot } from './snapshot-format.ts';

const SNAPSHOTS_BETWEEN_PRUNINGS = 4;

/** Files that each hold the producer state as of an offset, so that little of the log has to be replayed. */
export class ProducerSnapshots {
  readonly #folder: LogFolder;
  /** Ascending. */
  #offsets: number[];
  #prunedCount = 0;

  constructor(folder: LogFolder, offsets: number[]) {
    this.#folder = folder;
    this.#offsets = offsets;
  }

  get havePiledUp(): boolean {
    return this.#offsets.length >= this.#prunedCount + SNAPSHOTS_BETWEEN_PRUNINGS;
  }

  /** Call after the folder's `prepareChange`. Returns the paths of the new files, for the caller to sync. */
  take(producers: ProducerState, endOffset: number): string[] {
    if (this.#offsets.at(-1) === endOffset) return [];
    const indexPaths = producers.aborted.writeFullFiles();
    const path = this.#pathOf(endOffset);
    this.#folder.disk.writeFile(path, encodeSnapshot(producers.snapshot()));
    this.#offsets.push(endOffset);
    return [path, ...indexPaths];
  }

  /**
   * Loads the last intact snapshot up to `endOffset`, and returns the offset from which to replay the log.
   * One below `firstOffset` is no use: the batches between the two are gone, and its sequences would be stale.
   */
  restore(
    producers: ProducerState,
    cleanedOffset: number,
    firstOffset: number,
    endOffset: number,
    nowMs: number,
  ): number {
    this.removeAbove(endOffset);
    for (const offset of this.#offsets.filter((offset) => offset >= firstOffset).reverse()) {
      const bytes = this.#folder.disk.readFile(this.#pathOf(offset));
      let snapshot = bytes && decodeSnapshot(bytes);
      // Only ended transactions are compacted, and the replay might not find their markers any more.
      if (snapshot && offset < cleanedOffset) snapshot = { ...snapshot, openTransactions: [] };
      if (snapshot && producers.restore(snapshot, Math.max(firstOffset, cleanedOffset), nowMs)) return offset;
      this.removeAbove(offset - 1);
    }
    producers.clear();
    return 0;
  }

  removeAbove(endOffset: number): void {
    this.#keep((offset) => offset <= endOffset);
  }

  /**
   * Keeps the newest, for a restart; the last below the high watermark, for the usual truncation; and the
   * first of each segment, for a deeper one.
   */
  prune(segments: SegmentList, highWatermark: number): void {
    const offsets = this.#offsets;
    const lastCommitted = offsets.findLast((offset) => offset <= highWatermark);
    const firstBaseOffset = segments.holding(0).baseOffset;
    this.#keep(
      (offset, index) =>
        offset === offsets.at(-1) ||
        offset === lastCommitted ||
        (offset >= firstBaseOffset && (offsets[index - 1] ?? -1) < segments.holding(offset).baseOffset),
    );
    this.#prunedCount = this.#offsets.length;
  }

  #keep(isKept: (offset: number, index: number) => boolean): void {
    this.#offsets = this.#offsets.filter((offset, index) => {
      if (isKept(offset, index)) return true;
      this.#folder.prepareChange();
      this.#folder.disk.removeFile(this.#pathOf(offset));
      return false;
    });
  }

  #pathOf(offset: number): string {
    return this.#folder.pathOf(fileNameFor(offset, SNAPSHOT_SUFFIX));
  }
}
