import {
  batchDeleteHorizonMs,
  BatchFilter,
  batchLastOffset,
  batchRecordCount,
  filterBatch,
  isControlBatch,
  RecordScanner,
} from '@odradek/protocol';
import type { StorageContext } from '../directory/log-directory.ts';
import { chunksOf } from '../log/log-reads.ts';
import type { PartitionLog } from '../log/partition-log.ts';
import { CLEANED_SUFFIX } from '../segment/file-names.ts';
import { Segment, SegmentChangedError } from '../segment/segment.ts';
import { CleanerPace } from './cleaner-pace.ts';
import type { CleaningPlan } from './cleaning-plan.ts';
import { OffsetMap } from './offset-map.ts';
import { swapIn } from './segment-swap.ts';
import { abortedAmong, SurvivingTransactions } from './transaction-filter.ts';

/** One batch can hold many turns' work, so the pace is checked after this many of its records. */
const RECORDS_PER_STEP = 64;

/** One pass over one log: it maps the keys of the dirty part, then rewrites the segments from the oldest on. */
export class Compaction {
  readonly #context: StorageContext;
  readonly #pace: CleanerPace;
  readonly #log: PartitionLog;
  readonly #plan: CleaningPlan;
  readonly #mayGoOn: () => boolean;
  readonly #map: OffsetMap;
  readonly #truncations: number;
  readonly #nowMs: number;
  /** These batches stay even when emptied: a follower learns its producers' sequences from them. */
  readonly #lastOffsetsOfProducers: ReadonlySet<number>;
  readonly #transactions = new SurvivingTransactions();
  /** As stored before the pass. Below it, the index of aborted transactions refers to no marker. */
  readonly #cleanedOffset: number;
  #mappedEndOffset: number;
  #tombstonesDueMs = Infinity;
  /** Just past the last tombstone or marker that the group in hand loses. 0 if it loses none. */
  #droppedEndOffset = 0;

  constructor(context: StorageContext, log: PartitionLog, plan: CleaningPlan, mayGoOn: () => boolean) {
    this.#context = context;
    this.#pace = new CleanerPace(context.clock, context.settings, () => {
      if (!this.#isValid()) throw new SegmentChangedError();
    });
    this.#log = log;
    this.#plan = plan;
    this.#mayGoOn = mayGoOn;
    this.#map = new OffsetMap(context.settings.cleanerBufferBytes, plan.endOffset - plan.firstDirtyOffset);
    this.#mappedEndOffset = plan.endOffset;
    this.#cleanedOffset = log.state.marks.cleaner.cleanedOffset;
    this.#truncations = log.durability.truncations;
    this.#nowMs = context.clock.nowMs();
    this.#lastOffsetsOfProducers = new Set(log.state.producers.lastOffsetsToKeep(log.highWatermark));
  }

  /** Gives up, leaving the log whole, if it is truncated, trimmed or moved meanwhile. */
  async run(): Promise<void> {
    const { tasks, durability, state } = this.#log;
    // Recovery must not look for its recovery point in a segment that has been rewritten.
    if (state.marks.recoveryPoint.segmentBaseOffset < this.#plan.endOffset) await durability.flush();
    await this.#log.storeMarks();
    if (state.marks.recoveryPoint.segmentBaseOffset < this.#plan.endOffset) return;
    if (!this.#isValid()) return;
    tasks.now(() => state.producers.aborted.removeBelow(this.#cleanedOffset));
    if (!(await tasks.reading(() => this.#mapKeys()))) return;
    for (const group of this.#groups()) if (!(await this.#compactGroup(group))) return;
    if (!this.#isValid()) return;
    const tombstonesDueMs = Number.isFinite(this.#tombstonesDueMs) ? this.#tombstonesDueMs : 0;
    const cleanedOffset = Math.max(this.#cleanedOffset, this.#mappedEndOffset);
    state.marks.cleaner = { cleanedOffset, tombstonesDueMs };
    this.#log.noteMarksChanged();
  }

  #isValid(): boolean {
    return (
      this.#log.tasks.isOpen && this.#log.durability.truncations === this.#truncations && this.#mayGoOn()
    );
  }

  async #mapKeys(): Promise<void> {
    const { firstDirtyOffset, endOffset } = this.#plan;
    for (const segment of this.#log.state.segments.from(firstDirtyOffset)) {
      if (segment.baseOffset >= endOffset) return;
      for await (const batches of this.#pace.through(chunksOf(segment, firstDirtyOffset))) {
        const isAborted = abortedAmong(this.#log, batches);
        for (const batch of batches) {
          this.#pace.noteBytes(batch.length);
          if (this.#pace.mustRest()) await this.#pace.rest();
          if (isControlBatch(batch) || isAborted(batch)) continue;
          const record = new RecordScanner(batch);
          for (let count = 1; record.next(); count++) {
            if (count % RECORDS_PER_STEP === 0 && this.#pace.mustRest()) await this.#pace.rest();
            const { key, offset } = record;
            if (!key || offset < firstDirtyOffset || this.#map.put(key, offset)) continue;
            this.#mappedEndOffset = offset;
            return;
          }
        }
      }
    }
  }

  /** Neighbours that fit in one segment are merged, so that small ones do not pile up. */
  #groups(): Segment[][] {
    const { segments } = this.#log.state;
    const groups: Segment[][] = [];
    let sizeBytes = 0;
    for (const segment of segments.all) {
      if (segment.baseOffset >= this.#mappedEndOffset) break;
      if (segment.sizeBytes === 0) continue;
      const group = groups.at(-1);
      sizeBytes += segment.sizeBytes;
      if (group?.[0]?.canHold(segments.endOffsetOf(segment)) && sizeBytes <= this.#log.config.segmentBytes) {
        group.push(segment);
      } else {
        groups.push([segment]);
        sizeBytes = segment.sizeBytes;
      }
    }
    return groups;
  }

  async #compactGroup(group: Segment[]): Promise<boolean> {
    const { tasks, state } = this.#log;
    const cleaned = new Segment(this.#context.pool, state.folder, group[0]?.baseOffset ?? 0, CLEANED_SUFFIX);
    const isStillValid = (): boolean =>
      this.#isValid() && group.every((segment) => state.segments.holding(segment.baseOffset) === segment);
    let isSwapped = false;
    this.#droppedEndOffset = 0;
    try {
      const copy = await tasks.reading(() => this.#copy(group, cleaned));
      if (!copy) return false;
      if (!copy.value && group.length === 1) return true;
      const dropsTombstones = this.#droppedEndOffset > 0;
      if (dropsTombstones && isStillValid()) {
        // No crash may leave a log that has lost them and does not know it.
        this.#log.raiseHorizon(this.#droppedEndOffset);
        await this.#log.storeMarks();
      }
      isSwapped = await tasks.serially(() =>
        swapIn(this.#log, cleaned, group, isStillValid, dropsTombstones),
      );
      return isSwapped;
    } finally {
      if (!isSwapped && tasks.isOpen) await tasks.serially(() => state.folder.discard([cleaned]));
    }
  }

  /** Returns whether any batch changed. The copy is synced unless it would replace its like. */
  async #copy(group: readonly Segment[], cleaned: Segment): Promise<boolean> {
    const { folder } = this.#log.state;
    let hasChanged = false;
    let last: Buffer | undefined;
    const append = (batches: Buffer[]): void => cleaned.append(batches, this.#log.config.indexIntervalBytes);
    folder.prepareChange();
    try {
      for (const segment of group) {
        for await (const batches of this.#pace.through(chunksOf(segment, 0))) {
          const kept: Buffer[] = [];
          const isAborted = abortedAmong(this.#log, batches);
          for (const batch of batches) {
            this.#pace.noteBytes(batch.length);
            if (this.#pace.mustRest()) await this.#pace.rest();
            const filtered = await this.#filter(batch, isAborted);
            this.#pace.noteBytes(filtered.length);
            const isKept =
              batchRecordCount(filtered) > 0 || this.#lastOffsetsOfProducers.has(batchLastOffset(batch));
            hasChanged ||= filtered !== batch || last !== undefined;
            last = isKept ? undefined : filtered;
            if (isKept) kept.push(filtered);
          }
          if (kept.length > 0) append(kept);
        }
      }
      // The very last batch stays too, so that each segment still ends where the next begins.
      if (last) append([last]);
      if (!hasChanged && group.length === 1) return false;
      cleaned.writeIndexes();
      await cleaned.sync();
      return hasChanged;
    } finally {
      cleaned.closeFiles();
    }
  }

  async #filter(batch: Buffer, isAborted: (batch: Buffer) => boolean): Promise<Buffer> {
    if (isControlBatch(batch)) return this.#filterMarker(batch);
    const filtered = isAborted(batch) ? filterBatch(batch, () => false) : await this.#filterRecords(batch);
    this.#transactions.noteData(filtered);
    return filtered;
  }

  /** A marker is the tombstone of its transaction: it gets its horizon once the last of those records is gone. */
  #filterMarker(batch: Buffer): Buffer {
    const offset = batchLastOffset(batch);
    if (batchRecordCount(batch) === 0) return batch;
    if (this.#transactions.noteMarker(batch) || offset >= this.#mappedEndOffset) return batch;
    if (this.#isDue(batch) && offset < this.#cleanedOffset) {
      this.#droppedEndOffset = offset + 1;
      return filterBatch(batch, () => false);
    }
    const filtered = filterBatch(batch, () => true, this.#horizonMs());
    this.#noteHorizon(filtered);
    return filtered;
  }

  /** A tombstone gets its horizon once all that it supersedes is gone, and goes in a later pass. */
  async #filterRecords(batch: Buffer): Promise<Buffer> {
    const isDue = this.#isDue(batch);
    const isMapped = batchLastOffset(batch) < this.#mappedEndOffset;
    const tombstones = { kept: 0 };
    const filter = new BatchFilter(batch, ({ key, value, offset }) => {
      if (offset >= this.#mappedEndOffset) return true;
      if (!key || this.#map.get(key) > offset) return false;
      if (value !== null) return true;
      if (isDue) this.#droppedEndOffset = offset + 1;
      else tombstones.kept++;
      return !isDue;
    });
    while (filter.judge(RECORDS_PER_STEP)) if (this.#pace.mustRest()) await this.#pace.rest();
    const filtered = filter.finish(isMapped ? this.#horizonMs() : undefined);
    if (tombstones.kept > 0) this.#noteHorizon(filtered);
    return filtered;
  }

  #horizonMs(): number {
    return Math.min(this.#nowMs + this.#log.config.deleteRetentionMs, Number.MAX_SAFE_INTEGER);
  }

  #isDue(batch: Buffer): boolean {
    return (batchDeleteHorizonMs(batch) ?? Infinity) <= this.#nowMs && this.#log.mayDropTombstones;
  }

  #noteHorizon(batch: Buffer): void {
    this.#tombstonesDueMs = Math.min(this.#tombstonesDueMs, batchDeleteHorizonMs(batch) ?? Infinity);
  }
}
