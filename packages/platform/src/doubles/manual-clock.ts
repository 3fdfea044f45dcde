import type { Clock, Timer } from '../clock.ts';

interface Scheduled {
  readonly dueMs: number;
  readonly callback: () => void;
}

/** A clock that moves only when a test moves it. */
export class ManualClock implements Clock {
  readonly #startMs: number;
  readonly #scheduled = new Set<Scheduled>();
  #elapsedMs = 0;

  constructor(startMs = 1_700_000_000_000) {
    this.#startMs = startMs;
  }

  nowMs(): number {
    return this.#startMs + this.#elapsedMs;
  }

  monotonicMs(): number {
    return this.#elapsedMs;
  }

  schedule(delayMs: number, callback: () => void): Timer {
    const scheduled = { dueMs: this.#elapsedMs + Math.max(delayMs, 0), callback };
    this.#scheduled.add(scheduled);
    return { cancel: () => this.#scheduled.delete(scheduled) };
  }

  defer(callback: () => void): void {
    setImmediate(callback);
  }

  /** Fires the timers that fall due, in order, and lets promises and deferred work run after each. */
  async advance(durationMs: number): Promise<void> {
    const endMs = this.#elapsedMs + durationMs;
    for (;;) {
      await new Promise(setImmediate);
      const next = this.#earliest();
      if (!next || next.dueMs > endMs) break;
      this.#scheduled.delete(next);
      this.#elapsedMs = next.dueMs;
      next.callback();
    }
    this.#elapsedMs = endMs;
  }

  #earliest(): Scheduled | undefined {
    let earliest: Scheduled | undefined;
    for (const scheduled of this.#scheduled) {
      if (!earliest || scheduled.dueMs < earliest.dueMs) earliest = scheduled;
    }
    return earliest;
  }
}
