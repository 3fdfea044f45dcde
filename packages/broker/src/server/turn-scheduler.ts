import type { Clock } from '@odradek/platform';

/** Clients get this much of a turn of the event loop, so a message from the controller never waits for more. */
const CLIENT_TURN_MS = 2;
/** A request with this many entries overruns its turn by far. Hardly any frame that is shorter than this has them. */
const VAST_REQUEST_ENTRIES = 10_000;
const VAST_REQUEST_BYTES = 32 * 1024;

/**
 * Shares the main thread fairly among client connections, in bounded turns. Connections whose requests are
 * costly wait in a line of their own, so that a thousand of them hold up the others no more than one does.
 */
export class TurnScheduler {
  readonly #clock: Clock;
  /** Each in arrival order. */
  readonly #cheap = new Set<() => void>();
  readonly #costly = new Set<() => void>();
  #isCostlyFirst = false;
  #restEndsAtMs = -Infinity;
  #turnEndsAtMs: number | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Whether a connection may start a request now. If not, `resume` is called in a later turn. */
  admit(resume: () => void, nowMs: number, isCostly = false): boolean {
    this.#turnEndsAtMs ??= this.#startTurn(nowMs);
    if (nowMs <= this.#turnEndsAtMs) return true;
    (isCostly ? this.#costly : this.#cheap).add(resume);
    return false;
  }

  /** After a vast request, the others get as much time as it took before the next one starts. */
  noteRequest(entryCount: number, startedAtMs: number, endedAtMs: number): void {
    if (entryCount >= VAST_REQUEST_ENTRIES) this.#restEndsAtMs = endedAtMs + (endedAtMs - startedAtMs);
  }

  /** How long a request that may be vast has yet to wait. */
  restMsBefore(frameBytes: number, nowMs: number): number {
    return frameBytes < VAST_REQUEST_BYTES ? 0 : Math.max(Math.ceil(this.#restEndsAtMs - nowMs), 0);
  }

  #startTurn(nowMs: number): number {
    this.#clock.defer(() => this.#endTurn());
    return nowMs + CLIENT_TURN_MS;
  }

  #endTurn(): void {
    this.#turnEndsAtMs = undefined;
    if (this.#cheap.size === 0 && this.#costly.size === 0) return;
    const turnEndsAtMs = this.#startTurn(this.#clock.monotonicMs());
    this.#turnEndsAtMs = turnEndsAtMs;
    this.#isCostlyFirst = !this.#isCostlyFirst;
    for (const line of this.#isCostlyFirst ? [this.#costly, this.#cheap] : [this.#cheap, this.#costly]) {
      for (const resume of line) {
        line.delete(resume);
        resume();
        if (this.#clock.monotonicMs() > turnEndsAtMs) return;
      }
    }
  }
}
