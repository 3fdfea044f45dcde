import type { Timer } from '@odradek/platform';
import { batchLastOffset, totalBytes } from '@odradek/protocol';
import { MAX_TIMER_MS } from './config.ts';
import { DamagedRangeError, rangeAt } from './damage.ts';
import type { StorageContext } from './directory/log-directory.ts';
import { ignoreClosure, inBackground } from './log/log-tasks.ts';
import type { PartitionLog } from './log/partition-log.ts';
import type { Segment } from './segment/segment.ts';

const CHUNK_BYTES = 1024 * 1024;
/** Opening a file and waking up cost about as much as checking this much. */
const MIN_CHARGE_BYTES = 64 * 1024;
/** So a broker with much data scrubs for a tenth of the time. */
const REST_PER_WORK = 9;

/** Reads every batch now and then, at a set pace, so that damage is found while other replicas are whole. */
export class Scrubber implements Timer {
  readonly #context: StorageContext;
  readonly #logs: () => PartitionLog[];
  #timer: Timer | undefined;
  #isCancelled = false;
  /** Of the latest pass, at its set pace. By the clock, a pause of the process would put off the next ninefold. */
  #workMs = 0;

  constructor(context: StorageContext, logs: () => PartitionLog[]) {
    this.#context = context;
    this.#logs = logs;
    inBackground(this.#run());
  }

  cancel(): void {
    this.#isCancelled = true;
    this.#timer?.cancel();
  }

  async #run(): Promise<void> {
    for (;;) {
      await this.#pause(Math.max(this.#context.settings.scrubIntervalMs, REST_PER_WORK * this.#workMs));
      this.#workMs = 0;
      for (const log of this.#logs()) {
        if (log.state.folder.name !== undefined) await this.#scrubLog(log).catch(ignoreClosure);
      }
    }
  }

  /** It stops at the end that it found, or a busy log would hold it for ever. */
  async #scrubLog(log: PartitionLog): Promise<void> {
    const { segments, folder } = log.state;
    const { endOffset } = segments;
    log.tasks.now(() => folder.restoreIfDeleted());
    for (let offset = log.logStartOffset; offset < Math.min(endOffset, segments.endOffset);) {
      const segment = segments.holding(offset);
      const damaged = rangeAt(log.damagedRanges, offset);
      if (damaged || offset >= segment.endOffset) {
        offset = damaged?.endOffset ?? segments.endOffsetOf(segment);
        continue;
      }
      const step = await this.#scrubChunk(log, segment, offset);
      offset = Math.max(step.endOffset, log.logStartOffset);
      const stepMs =
        (1000 * Math.max(step.sizeBytes, MIN_CHARGE_BYTES)) / this.#context.settings.scrubBytesPerSecond;
      this.#workMs += stepMs;
      await this.#pause(stepMs);
    }
  }

  async #scrubChunk(
    log: PartitionLog,
    segment: Segment,
    fromOffset: number,
  ): Promise<{ readonly endOffset: number; readonly sizeBytes: number }> {
    const { version } = segment;
    try {
      const read = await log.tasks.reading(async () => {
        // An open file goes on giving bytes that are no longer at its path.
        const isSynced = segment.endOffset <= log.durability.syncedOffset;
        if (isSynced || segment.fileBytes < segment.sizeBytes) segment.closeFiles();
        if (segment.version !== version) return [];
        const batches = await segment.read({
          fromOffset,
          upToOffset: Infinity,
          maxBytes: CHUNK_BYTES,
          atLeastOneBatch: true,
        });
        if (isSynced) segment.closeFiles();
        return batches;
      });
      const last = read?.value.at(-1);
      return {
        endOffset: last ? batchLastOffset(last) + 1 : fromOffset,
        sizeBytes: totalBytes(read?.value ?? []),
      };
    } catch (error) {
      // The log has taken note.
      if (error instanceof DamagedRangeError)
        return { endOffset: error.range.endOffset, sizeBytes: CHUNK_BYTES };
      throw error;
    }
  }

  /** Never resolves once the scrub is cancelled. */
  #pause(delayMs: number): Promise<void> {
    return new Promise((resolve) => {
      if (!this.#isCancelled)
        this.#timer = this.#context.clock.schedule(Math.min(delayMs, MAX_TIMER_MS), resolve);
    });
  }
}
