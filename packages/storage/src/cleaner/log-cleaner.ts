import { KafkaError } from '@odradek/protocol';
import { DamagedRangeError } from '../damage.ts';
import type { StorageContext } from '../directory/log-directory.ts';
import type { PartitionLog } from '../log/partition-log.ts';
import { agingSinceMs } from '../log/retention.ts';
import { type CleaningPlan, isPastMaxLag, planCleaning, type SealedSegment } from './cleaning-plan.ts';
import { Compaction } from './compaction.ts';

/** Compacts one log at a time, the dirtiest first. */
export class LogCleaner {
  readonly #context: StorageContext;
  readonly #mayCompact: (log: PartitionLog) => boolean;
  /** Logs with records that cannot be decoded, left alone until the broker restarts. */
  readonly #uncleanable = new WeakSet<PartitionLog>();

  constructor(context: StorageContext, mayCompact: (log: PartitionLog) => boolean) {
    this.#context = context;
    this.#mayCompact = mayCompact;
  }

  async cleanAll(logs: readonly PartitionLog[]): Promise<void> {
    const candidates = logs.flatMap((log) => {
      const plan = this.#plan(log);
      return plan ? [{ log, dirtyRatio: plan.dirtyRatio }] : [];
    });
    for (const { log } of candidates.sort((a, b) => b.dirtyRatio - a.dirtyRatio)) {
      const plan = this.#plan(log);
      if (!plan) continue;
      try {
        await new Compaction(this.#context, log, plan, () => this.#isCompacted(log)).run();
      } catch (error) {
        this.#giveUpOn(log, error);
      }
    }
  }

  #isCompacted(log: PartitionLog): boolean {
    const isSound = log.damagedRanges.length === 0 && !this.#uncleanable.has(log);
    return isSound && log.config.cleanupPolicy.includes('compact') && this.#mayCompact(log);
  }

  #plan(log: PartitionLog): CleaningPlan | undefined {
    if (log.state.folder.name === undefined || !this.#isCompacted(log)) return undefined;
    const { segments, marks } = log.state;
    const nowMs = this.#context.clock.nowMs();
    try {
      return log.tasks.now(() => {
        if (isPastMaxLag(segments.active.firstTimestamp, log.config, nowMs)) segments.roll();
        const cleaner = log.mayDropTombstones ? marks.cleaner : { ...marks.cleaner, tombstonesDueMs: 0 };
        return planCleaning(
          sealedSegmentsOf(log, nowMs),
          { ...marks, cleaner },
          log.lastStableOffset,
          log.config,
          nowMs,
        );
      });
    } catch (error) {
      this.#giveUpOn(log, error);
      return undefined;
    }
  }

  #giveUpOn(log: PartitionLog, error: unknown): void {
    if (!(error instanceof KafkaError)) throw error;
    // A repair mends it, or retention does if it lies below the log's start.
    if (error instanceof DamagedRangeError) return;
    this.#uncleanable.add(log);
    if (log.tasks.isOpen)
      this.#context.logger.error(`Cannot compact ${log.topic}-${log.partition}: ${error.message}`);
  }
}

function* sealedSegmentsOf(log: PartitionLog, nowMs: number): Generator<SealedSegment> {
  const { segments } = log.state;
  for (const segment of segments.all.slice(0, -1)) {
    const { sizeBytes } = segment;
    const lastTimestamp = agingSinceMs(segment, log, nowMs);
    const firstTimestamp = Math.min(segment.firstTimestamp ?? -1, lastTimestamp);
    yield { endOffset: segments.endOffsetOf(segment), sizeBytes, firstTimestamp, lastTimestamp };
  }
}
