import assert from 'node:assert/strict';
import type { Clock, Timer } from '@odradek/platform';

/** How long after news a fetch that has some bytes, but fewer than its minimum, reads again. */
const TOP_UP_INTERVAL_MS = 10;

/** The wait of one fetch. It sets no timer unless the fetch does wait. */
export class LongPoll {
  readonly #clock: Clock;
  #deadlineMs: number;
  #isOver: boolean;
  #hasNews = false;
  #isToppingUp = false;
  #timer: Timer | undefined;
  #resume: (() => void) | undefined;
  #cancellation: Error | undefined;

  constructor(clock: Clock, maxWaitMs: number) {
    this.#clock = clock;
    this.#deadlineMs = clock.monotonicMs() + maxWaitMs;
    this.#isOver = maxWaitMs <= 0;
  }

  /** The fetch must be answered with whatever there is. */
  get isOver(): boolean {
    return this.#isOver;
  }

  /**
   * Resolves when the fetch should read again. One that `hasBytes` already does so at intervals, since a read
   * for each append would cost the square of their number.
   */
  wait(hasBytes: boolean): Promise<void> {
    assert(!this.#resume, 'A poll serves one fetch');
    return new Promise((resolve) => {
      this.#resume = resolve;
      this.#isToppingUp = hasBytes;
      if (this.#isOver || (this.#hasNews && !hasBytes)) this.#resumeAfterTurn();
      else this.#setTimer();
    });
  }

  /** There is something to read. The fetch resumes at the end of the turn, so that it takes the turn's all. */
  wake(): void {
    const hadNews = this.#hasNews;
    this.#hasNews = true;
    if (!this.#isToppingUp) this.#resumeAfterTurn();
    else if (!hadNews && this.#resume) this.#setTimer();
  }

  finish(): void {
    this.#isOver = true;
    this.#resumeAfterTurn();
  }

  /** The fetch must fail. */
  cancel(reason: Error): void {
    this.#cancellation = reason;
    this.finish();
  }

  throwIfCancelled(): void {
    if (this.#cancellation) throw this.#cancellation;
  }

  finishWithin(delayMs: number): void {
    const deadlineMs = this.#clock.monotonicMs() + delayMs;
    if (deadlineMs >= this.#deadlineMs) return;
    this.#deadlineMs = deadlineMs;
    if (this.#resume) this.#setTimer();
  }

  #setTimer(): void {
    const remainingMs = Math.ceil(this.#deadlineMs - this.#clock.monotonicMs());
    const isLast = !this.#isToppingUp || !this.#hasNews || remainingMs <= TOP_UP_INTERVAL_MS;
    this.#timer?.cancel();
    this.#timer = this.#clock.schedule(isLast ? Math.max(remainingMs, 0) : TOP_UP_INTERVAL_MS, () => {
      this.#isOver ||= isLast;
      this.#resumeAfterTurn();
    });
  }

  #resumeAfterTurn(): void {
    const resume = this.#resume;
    if (!resume) return;
    this.#resume = undefined;
    this.#timer?.cancel();
    this.#clock.defer(() => {
      this.#hasNews = false;
      resume();
    });
  }
}
