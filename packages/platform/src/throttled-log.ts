import type { Clock } from './clock.ts';
import type { Logger } from './logger.ts';

const WINDOW_MS = 10_000;
const MAX_LINES_PER_WINDOW = 10;

/** For one kind of warning that a stranger can cause at will, and must not be able to fill the disk with. */
export class ThrottledLog {
  readonly #clock: Clock;
  readonly #logger: Logger;
  #windowEndsAtMs = -Infinity;
  #linesLeft = 0;
  #omittedCount = 0;

  constructor({ clock, logger }: { readonly clock: Clock; readonly logger: Logger }) {
    this.#clock = clock;
    this.#logger = logger;
  }

  /** A line that follows omitted ones gives their number in the field `omitted`. */
  warn(fields: object, message: string): void {
    const nowMs = this.#clock.monotonicMs();
    if (nowMs >= this.#windowEndsAtMs) {
      this.#windowEndsAtMs = nowMs + WINDOW_MS;
      this.#linesLeft = MAX_LINES_PER_WINDOW;
    }
    if (this.#linesLeft === 0) {
      this.#omittedCount++;
      return;
    }
    this.#linesLeft--;
    this.#logger.warn(this.#omittedCount > 0 ? { ...fields, omitted: this.#omittedCount } : fields, message);
    this.#omittedCount = 0;
  }
}
