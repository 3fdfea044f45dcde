import type { Clock } from '@odradek/platform';

/** Clients get this much of a turn of the event loop, so a message from the controller never waits for more. */
const CLIENT_TURN_MS = 2;

/** Shares the main thread fairly among client connections, in bounded turns. */
export class TurnScheduler {
  readonly #clock: Clock;
  /** In arrival order. */
  readonly #waiting = new Set<() => void>();
  #turnEndsAtMs: number | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Whether a connection may start a request now. If not, `resume` is called in a later turn. */
  admit(resume: () => void, nowMs: number): boolean {
    this.#turnEndsAtMs ??= this.#startTurn(nowMs);
    if (nowMs <= this.#turnEndsAtMs) return true;
    this.#waiting.add(resume);
    return false;
  }

  #startTurn(nowMs: number): number {
    this.#clock.defer(() => this.#endTurn());
    return nowMs + CLIENT_TURN_MS;
  }

  #endTurn(): void {
    this.#turnEndsAtMs = undefined;
    if (this.#waiting.size === 0) return;
    const turnEndsAtMs = this.#startTurn(this.#clock.monotonicMs());
    this.#turnEndsAtMs = turnEndsAtMs;
    for (const resume of this.#waiting) {
      this.#waiting.delete(resume);
      resume();
      if (this.#clock.monotonicMs() > turnEndsAtMs) return;
    }
  }
}
