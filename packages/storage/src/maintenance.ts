import { nextTurn, repeat, type Timer } from '@odradek/platform';
import { LogCleaner } from './cleaner/log-cleaner.ts';
import { MAX_TIMER_MS } from './config.ts';
import type { StorageContext } from './directory/log-directory.ts';
import { ignoreClosure, inBackground } from './log/log-tasks.ts';
import type { PartitionLog } from './log/partition-log.ts';
import { applyRetention } from './log/retention.ts';
import { Scrubber } from './scrubber.ts';

/** Logs that are trimmed side by side share their writes of the checkpoint. */
const LOGS_AT_ONCE = 16;

export interface MaintainedLogs {
  /** Current and future. */
  all(): PartitionLog[];
  /** Not a log that is being moved: the copy would miss what the cleaner does. */
  mayCompact(log: PartitionLog): boolean;
  checkpoint(): void;
}

/** So that open files follow the logs in use, not their history. An unsynced file stays open, to hear of a failed write. */
function closeOldSegments({ state: { segments }, durability }: PartitionLog): void {
  for (const segment of segments.all) {
    if (segment === segments.active || segments.endOffsetOf(segment) > durability.syncedOffset) return;
    segment.closeFiles();
  }
}

/** Skips the calls that come while the last round is still running. */
function oneAtATime(round: () => Promise<void>): () => void {
  let isRunning = false;
  return () => {
    if (isRunning) return;
    isRunning = true;
    inBackground(round().finally(() => (isRunning = false)));
  };
}

/** The periodic work on all logs: checkpoints, retention, expiry of producers, the scrub, and compaction. */
export class Maintenance {
  readonly #context: StorageContext;
  readonly #logs: MaintainedLogs;
  readonly #timers: Timer[];
  readonly #clean: (() => void) | undefined;
  #cleaning: { readonly timer: Timer; readonly backoffMs: number } | undefined;
  #isStopped = false;

  constructor(context: StorageContext, logs: MaintainedLogs) {
    const { clock, settings } = context;
    this.#context = context;
    this.#logs = logs;
    this.#timers = [
      repeat(clock, settings.checkpointIntervalMs, () => logs.checkpoint()),
      repeat(
        clock,
        settings.retentionCheckIntervalMs,
        oneAtATime(() => this.#applyRetention()),
      ),
      repeat(clock, settings.producerIdExpirationCheckIntervalMs, () => this.#expireProducers()),
    ];
    if (settings.scrubBytesPerSecond > 0) this.#timers.push(new Scrubber(context, () => logs.all()));
    if (!settings.cleanerEnabled) return;
    const cleaner = new LogCleaner(context, (log) => !this.#isStopped && logs.mayCompact(log));
    this.#clean = oneAtATime(() => cleaner.cleanAll(logs.all()));
    this.paceCleaner();
  }

  /** Follows a change of the cleaner's back-off, without waiting out the old one. */
  paceCleaner(): void {
    const { clock, settings } = this.#context;
    const backoffMs = Math.min(settings.cleanerBackoffMs, MAX_TIMER_MS);
    if (!this.#clean || this.#isStopped || backoffMs === this.#cleaning?.backoffMs) return;
    this.#cleaning?.timer.cancel();
    this.#cleaning = { timer: repeat(clock, backoffMs, this.#clean), backoffMs };
  }

  /** Work under way ends when its log is closed. */
  stop(): void {
    this.#isStopped = true;
    for (const timer of this.#timers) timer.cancel();
    this.#cleaning?.timer.cancel();
  }

  async #applyRetention(): Promise<void> {
    const { clock } = this.#context;
    const logs = this.#logs.all().filter((log) => log.isConfigured && log.state.folder.name !== undefined);
    for (let from = 0; from < logs.length && !this.#isStopped; from += LOGS_AT_ONCE) {
      const some = logs.slice(from, from + LOGS_AT_ONCE);
      await Promise.all(some.map((log) => applyRetention(log, clock.nowMs()).catch(ignoreClosure)));
      some.forEach(closeOldSegments);
      await nextTurn(clock);
    }
  }

  #expireProducers(): void {
    const cutoffMs = this.#context.clock.nowMs() - this.#context.settings.producerIdExpirationMs;
    for (const log of this.#logs.all()) log.state.producers.expire(cutoffMs);
  }
}
