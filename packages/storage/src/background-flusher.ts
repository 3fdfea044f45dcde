import type { LocalLog } from './log/local-log.ts';
import { ignoreClosure, inBackground } from './log/log-tasks.ts';

/** A flush holds several files open, and its syncs take the threads that reads from disk need too. */
const MAX_REQUESTED_FLUSHES = 4;
const MAX_SOLE_REPLICAS_AT_ONCE = 64;

/**
 * Keeps the bytes beyond the recovery points within a budget, since a restart after a crash must scan them.
 * It flushes one log at a time, the one that has waited longest first.
 */
export class BackgroundFlusher {
  readonly #budgetBytes: number;
  readonly #unflushed = new Map<LocalLog, number>();
  readonly #requested = new Set<LocalLog>();
  #runningRequests = 0;
  #unflushedBytes = 0;
  #isFlushing = false;

  constructor(budgetBytes: number) {
    this.#budgetBytes = budgetBytes;
  }

  noteWritten(log: LocalLog, sizeBytes: number): void {
    this.#unflushed.set(log, (this.#unflushed.get(log) ?? 0) + sizeBytes);
    this.#unflushedBytes += sizeBytes;
    if (this.#unflushedBytes > this.#budgetBytes && !this.#isFlushing) inBackground(this.#flushOldest());
  }

  /** Whatever the budget says. Thousands of logs may roll or be truncated together, so they take turns. */
  flushSoon(log: LocalLog): void {
    this.#requested.add(log);
    if (this.#runningRequests < MAX_REQUESTED_FLUSHES) inBackground(this.#flushRequested());
  }

  /** Beyond the recovery point, damage looks like a torn write and is cut off. No peer could give it back to these. */
  flushSoleReplicas(): void {
    const logs = [...this.#unflushed.keys()].filter((log) => log.isSoleReplica);
    for (const log of logs.slice(0, MAX_SOLE_REPLICAS_AT_ONCE)) {
      this.forget(log);
      this.flushSoon(log);
    }
  }

  forget(log: LocalLog): void {
    this.#unflushedBytes -= this.#unflushed.get(log) ?? 0;
    this.#unflushed.delete(log);
  }

  async #flushRequested(): Promise<void> {
    this.#runningRequests++;
    for (const log of this.#requested) {
      this.#requested.delete(log);
      await log.durability.flush().catch(ignoreClosure);
    }
    this.#runningRequests--;
  }

  async #flushOldest(): Promise<void> {
    this.#isFlushing = true;
    let uncheckpointedBytes = 0;
    for (const [log, sizeBytes] of this.#unflushed) {
      if (this.#unflushedBytes <= this.#budgetBytes / 2) break;
      this.forget(log);
      await log.durability.flush().catch(ignoreClosure);
      uncheckpointedBytes += sizeBytes;
      if (uncheckpointedBytes < this.#budgetBytes / 4) continue;
      uncheckpointedBytes = 0;
      inBackground(log.storeMarks());
    }
    this.#isFlushing = false;
  }
}
