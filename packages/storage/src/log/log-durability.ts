import { swapFile, syncFile } from '@odradek/platform';
import type { Segment } from '../segment/segment.ts';
import { LEADER_EPOCH_FILE } from './leader-epochs.ts';
import { type LogState, type RecoveryPoint, startOfSegment } from './log-state.ts';
import type { LogTasks } from './log-tasks.ts';

export interface DurabilityHost {
  /** Resolves when the log's present marks are durable. */
  storeMarks(): Promise<void>;
  noteMarksChanged(): void;
  writeNow(): void;
  /** False while the producer state includes batches that the segments do not. */
  isAllWritten(): boolean;
}

/**
 * Makes what has just been written durable: by `syncAlone`, or else by a sync of the whole file system and
 * `confirm`. A file system reports a failed write only once, perhaps to another program, but a file remembers its own.
 */
export type SyncStep = (
  syncAlone: () => Promise<unknown>,
  confirm?: () => Promise<unknown>,
) => Promise<unknown>;

const ALONE: SyncStep = (syncAlone) => syncAlone();

/** Syncs a log, moves its recovery point, and removes its files in an order that is safe against a crash. */
export class LogDurability {
  readonly #state: LogState;
  readonly #tasks: LogTasks;
  readonly #host: DurabilityHost;
  #syncedOffset: number;
  #truncations = 0;
  #unfinishedCuts = 0;
  /** Cut short, and not yet synced: a loss of power may bring its tail back. */
  #cutSegment: Segment | undefined;
  #storedEpochs: string | undefined;
  #queuedFlush: Promise<void> | undefined;

  constructor(state: LogState, tasks: LogTasks, host: DurabilityHost) {
    this.#state = state;
    this.#tasks = tasks;
    this.#host = host;
    this.#syncedOffset = state.marks.recoveryPoint.offset;
  }

  /** Batches below it survive a loss of power. */
  get syncedOffset(): number {
    return this.#syncedOffset;
  }

  /** Work that was begun under another count describes batches that may be gone. */
  get truncations(): number {
    return this.#truncations;
  }

  /** Nothing may be written while the files still hold batches that the log has dropped. */
  get isCutting(): boolean {
    return this.#unfinishedCuts > 0;
  }

  /**
   * Recovery tells a tail that has come back by the segment that follows the cut. If a loss of power took that
   * one's name and left a later one's, old and new batches could join up. So there may be no later one yet.
   */
  get hasUnsyncedCut(): boolean {
    return this.#cutSegment !== undefined;
  }

  get isFlushed(): boolean {
    const { marks, segments } = this.#state;
    const { offset, segmentBaseOffset } = marks.recoveryPoint;
    return (
      !this.isCutting && offset === segments.endOffset && segmentBaseOffset === segments.active.baseOffset
    );
  }

  /** Syncs the batches and their confirmations alone: recovery can rebuild all else from them. */
  sync(): Promise<void> {
    return this.#tasks.serially(async () => {
      const { segments, folder } = this.#state;
      const { endOffset } = segments;
      const truncations = this.#truncations;
      if (endOffset === this.#syncedOffset) return;
      await Promise.all([this.#syncEach(segments.from(this.#syncedOffset), truncations), folder.sync()]);
      if (truncations === this.#truncations) this.#syncedOffset = endOffset;
    });
  }

  /** Syncs everything, and moves the recovery point to the end. */
  flush(step = ALONE): Promise<void> {
    this.#queuedFlush ??= this.#tasks.serially(() => {
      this.#queuedFlush = undefined;
      return this.#flush(step);
    });
    return this.#queuedFlush;
  }

  /**
   * Makes the files follow a truncation of the active segment that left some of it, and nothing that the
   * checkpoint vouches for. Later batches go to a new segment, so a loss of power cannot mix old and new.
   */
  cutTail(): void {
    this.#noteTruncation();
    this.#cutSegment = this.#state.segments.active;
    this.#cutSegment.trimFile();
    this.#state.segments.roll();
  }

  /** Writes wait until it resolves. */
  syncCut(): Promise<void> {
    const segment = this.#cutSegment;
    this.#cutSegment = undefined;
    this.#unfinishedCuts++;
    return this.#tasks.serially(async () => {
      if (segment && this.#state.segments.all.includes(segment)) await segment.sync();
      this.#unfinishedCuts--;
    });
  }

  /** Makes the files follow any other truncation. The checkpoint must first stop vouching for what goes. */
  cutDeeply(removed: readonly Segment[], isRestart: boolean): Promise<void> {
    const { segments, marks, folder } = this.#state;
    const { active } = segments;
    this.#noteTruncation();
    this.#unfinishedCuts++;
    for (const segment of removed) segment.retire();
    const point = marks.recoveryPoint;
    if (isRestart || point.offset > segments.endOffset || point.segmentBaseOffset > active.baseOffset) {
      marks.recoveryPoint = startOfSegment(active.baseOffset);
    }
    if (isRestart) this.#syncedOffset = segments.endOffset;
    return this.#tasks.serially(async () => {
      await this.#host.storeMarks();
      active.trimFile();
      await active.sync();
      active.closeFiles();
      await folder.discard(removed.toReversed());
      if (isRestart && folder.name !== undefined) {
        folder.prepareChange();
        await this.#storeEpochs((paths) => this.#syncFiles(paths));
      }
      await folder.sync();
      this.#unfinishedCuts--;
    });
  }

  /** Deletes the segments that lie wholly below the log start offset. */
  deleteOldSegments(): Promise<void> {
    const { segments, marks, folder, snapshots, producers } = this.#state;
    return this.#tasks.serially(async () => {
      if (marks.recoveryPoint.segmentBaseOffset < segments.holding(marks.startOffset).baseOffset) {
        await this.#flush();
      }
      const removed = segments.removeBelow(
        Math.min(marks.startOffset, marks.recoveryPoint.segmentBaseOffset),
      );
      if (removed.length === 0) return;
      const truncations = this.#truncations;
      await this.#host.storeMarks();
      if (truncations === this.#truncations) producers.aborted.removeBelow(segments.holding(0).baseOffset);
      folder.writeHint('trimmed', segments.holding(0).baseOffset);
      await folder.discard(removed);
      snapshots.prune(segments, marks.highWatermark);
    });
  }

  #noteTruncation(): void {
    const { segments, unflushedCutOffset = Infinity } = this.#state;
    this.#truncations++;
    this.#syncedOffset = Math.min(this.#syncedOffset, segments.endOffset);
    this.#state.unflushedCutOffset = Math.min(unflushedCutOffset, segments.endOffset);
  }

  async #syncEach(segments: readonly Segment[], truncations: number): Promise<void> {
    for (const segment of segments) {
      if (truncations === this.#truncations) await segment.sync();
    }
  }

  async #syncFiles(paths: readonly string[]): Promise<void> {
    for (const path of paths) await syncFile(this.#state.folder.disk, path);
  }

  async #flush(step = ALONE): Promise<void> {
    this.#host.writeNow();
    if (this.isFlushed) this.#state.unflushedCutOffset = undefined;
    if (this.isCutting || this.isFlushed) return;
    const { segments, marks, folder, snapshots, producers } = this.#state;
    const truncations = this.#truncations;
    const unflushed = segments.from(marks.recoveryPoint.segmentBaseOffset);
    folder.prepareChange();
    // Among thousands of logs, making files is most of the work. An active segment is flushed again when it rolls.
    for (const segment of unflushed)
      segment.writeIndexes({ isHurried: step !== ALONE && segment === segments.active });
    const point = this.#pointAtEnd();
    const isStateKnown = this.#host.isAllWritten() && !this.#state.isReplayIncomplete;
    const snapshotPaths = isStateKnown ? snapshots.take(producers, point.offset) : [];
    await this.#storeEpochs((epochPaths) =>
      step(
        () =>
          Promise.all([
            this.#syncFiles(snapshotPaths),
            this.#syncFiles(epochPaths),
            this.#syncEach(unflushed, truncations),
          ]),
        // All else can be made again from the batches.
        async () => {
          for (const segment of unflushed) if (truncations === this.#truncations) await segment.syncBatches();
        },
      ),
    );
    await step(() => folder.sync());
    if (truncations !== this.#truncations) return;
    marks.recoveryPoint = point;
    this.#syncedOffset = point.offset;
    this.#cutSegment = this.#state.unflushedCutOffset = undefined;
    this.#host.noteMarksChanged();
    if (!snapshots.havePiledUp) return;
    // Until the new point is stored, a restart needs the snapshot at the old one.
    await this.#host.storeMarks();
    snapshots.prune(segments, marks.highWatermark);
  }

  #pointAtEnd(): RecoveryPoint {
    const { active, endOffset } = this.#state.segments;
    return {
      offset: endOffset,
      segmentBaseOffset: active.baseOffset,
      position: active.sizeBytes,
    };
  }

  /**
   * Call between the folder's `prepareChange` and its `sync`, which makes the new file last. It calls `syncWritten`
   * once, even if it has written nothing.
   */
  async #storeEpochs(syncWritten: (paths: string[]) => Promise<unknown>): Promise<void> {
    const { folder, epochs, marks } = this.#state;
    const [path, text] = [folder.pathOf(LEADER_EPOCH_FILE), epochs.format()];
    if (text === this.#storedEpochs) {
      await syncWritten([]);
    } else if (marks.recoveryPoint.offset === 0) {
      // Recovery believes the file only below the recovery point, so a crash may tear this one.
      folder.disk.writeFile(path, text);
      await syncWritten([path]);
    } else {
      await swapFile(folder.disk, path, text, (temporaryPath) => syncWritten([temporaryPath]));
    }
    this.#storedEpochs = text;
  }
}
