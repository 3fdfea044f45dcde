import { type Clock, sleep } from '@odradek/platform';
import type { TurnScheduler } from './turn-scheduler.ts';

/** A client may have given up on a request that was held this long. */
const LONG_HOLD_MS = 5000;
const REST_AFTER_LONG_HOLD_MS = 50;
/** A connection whose requests hold the thread this long, on average, is costly. */
const COSTLY_REQUEST_MS = 1;
const WEIGHT_OF_LATEST_COST = 0.125;

/** Says when one connection may start its next request. After each refusal, it calls `resume` in time. */
export class ConnectionPace {
  readonly #clock: Clock;
  readonly #turns: TurnScheduler;
  readonly #resume: () => void;
  /** Costly until it shows otherwise. */
  #meanCostMs = COSTLY_REQUEST_MS;
  #holdCount = 0;

  constructor(clock: Clock, turns: TurnScheduler, resume: () => void) {
    this.#clock = clock;
    this.#turns = turns;
    this.#resume = resume;
  }

  get isHeld(): boolean {
    return this.#holdCount > 0;
  }

  holdUntil(work: Promise<unknown>): void {
    this.#holdCount++;
    const release = (): void => {
      this.#holdCount--;
      this.#resume();
    };
    work.then(release, release);
  }

  admit(frameBytes: number, isPipelined: boolean, nowMs: number): boolean {
    const restMs = isPipelined ? 0 : this.#turns.restMsBefore(frameBytes, nowMs);
    if (restMs === 0) return this.#turns.admit(this.#resume, nowMs, this.#meanCostMs >= COSTLY_REQUEST_MS);
    this.holdUntil(sleep(this.#clock, restMs));
    return false;
  }

  /** For a request that has just given the thread back. */
  noteRequest(entryCount: number, startedAtMs: number): void {
    const endedAtMs = this.#clock.monotonicMs();
    this.#turns.noteRequest(entryCount, startedAtMs, endedAtMs);
    this.#meanCostMs += (endedAtMs - startedAtMs - this.#meanCostMs) * WEIGHT_OF_LATEST_COST;
  }

  /**
   * Lets a late answer arrive alone. @platformatic/kafka stops reading at the answer to a request that has timed
   * out, and only later bytes make it reconnect. Without them its LeaveGroup is never sent.
   */
  restIfHeldLong(startedAtMs: number): void {
    if (this.#clock.monotonicMs() - startedAtMs >= LONG_HOLD_MS)
      this.holdUntil(sleep(this.#clock, REST_AFTER_LONG_HOLD_MS));
  }
}
