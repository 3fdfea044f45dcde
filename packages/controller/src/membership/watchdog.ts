import { type Clock, repeat, type Timer } from '@odradek/platform';

const PING_INTERVAL_MS = 250;
const MIN_PATIENCE_MS = 5000;
const PATIENCE_IN_SESSION_TIMEOUTS = 2;

/**
 * Watches the main thread, because the session lives on this one and would keep a hung broker registered.
 * It counts missed pings, not elapsed time: a pause of the whole process, or a starved machine, counts as one.
 */
export class Watchdog {
  readonly #timer: Timer;
  #answer: Promise<unknown> | undefined;
  #missedPings = 0;

  constructor(clock: Clock, sessionTimeoutMs: number, ping: () => Promise<unknown>, onHung: () => void) {
    const patienceMs = Math.max(sessionTimeoutMs * PATIENCE_IN_SESSION_TIMEOUTS, MIN_PATIENCE_MS);
    const maxMissedPings = Math.ceil(patienceMs / PING_INTERVAL_MS);
    this.#timer = repeat(clock, PING_INTERVAL_MS, () => {
      if (this.#answer && ++this.#missedPings >= maxMissedPings) onHung();
      this.#answer ??= ping().then(() => {
        this.#answer = undefined;
        this.#missedPings = 0;
      });
    });
  }

  /** Resolves once the main thread has answered the latest ping. */
  async untilResponsive(): Promise<void> {
    await this.#answer;
  }

  stop(): void {
    this.#timer.cancel();
  }
}
