import type { Clock } from '@odradek/platform';

const WINDOW_MS = 60_000;
const MIN_AGE_MS = 1000;

/** Events per second, as an exponential average over about a minute. It needs no timer. */
export class RateMeter {
  readonly #clock: Clock;
  readonly #startedAtMs: number;
  #decayedAtMs: number;
  #weight = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#startedAtMs = this.#decayedAtMs = clock.monotonicMs();
  }

  mark(): void {
    this.#decay();
    this.#weight++;
  }

  get perSecond(): number {
    this.#decay();
    // A young meter has seen only part of the window.
    const ageMs = Math.max(this.#decayedAtMs - this.#startedAtMs, MIN_AGE_MS);
    return (this.#weight * 1000) / (WINDOW_MS * (1 - Math.exp(-ageMs / WINDOW_MS)));
  }

  #decay(): void {
    const nowMs = this.#clock.monotonicMs();
    this.#weight *= Math.exp((this.#decayedAtMs - nowMs) / WINDOW_MS);
    this.#decayedAtMs = nowMs;
  }
}
