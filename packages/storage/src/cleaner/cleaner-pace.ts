import { type Clock, sleep } from '@odradek/platform';
import type { LogManagerSettings } from '../config.ts';

/**
 * A request needs several turns of the event loop on each replica. A cleaner that only yielded would get in before
 * every one of them, so it sleeps, and takes a quarter of the thread.
 */
const REST_PER_WORK = 3;
/** A turn then earns a rest of 1 ms, the shortest that a timer can time. */
const TURN_MS = 1 / REST_PER_WORK;
const MAX_EXTRA_TURN_MS = 1.5;
const MIN_THROTTLE_MS = 2;
/** A pass wakes this often, so that it never holds up a truncation or a shutdown for longer. */
const MAX_PAUSE_MS = 50;

/** Keeps a pass within its share of the main thread, and within log.cleaner.io.max.bytes.per.second. */
export class CleanerPace {
  readonly #clock: Clock;
  readonly #settings: LogManagerSettings;
  readonly #assertWanted: () => void;
  #countedUntilMs = 0;
  /** Not yet paid for by a rest, like `#owedBytes`. */
  #workedMs = 0;
  #owedBytes = 0;

  /** `assertWanted` is called after every wait, and ends the pass by throwing. */
  constructor(clock: Clock, settings: LogManagerSettings, assertWanted: () => void) {
    this.#clock = clock;
    this.#settings = settings;
    this.#assertWanted = assertWanted;
  }

  /** Counts the time spent on each chunk as work, and not the wait for it. */
  async *through<Chunk>(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    for await (const chunk of chunks) {
      this.#assertWanted();
      this.#countedUntilMs = this.#clock.monotonicMs();
      yield chunk;
      this.#countWork();
    }
  }

  /** Read or written. */
  noteBytes(sizeBytes: number): void {
    this.#owedBytes += sizeBytes;
  }

  mustRest(): boolean {
    this.#countWork();
    return this.#workedMs >= TURN_MS || this.#throttleMs() >= MIN_THROTTLE_MS;
  }

  async rest(): Promise<void> {
    let restMs = Math.round(this.#workedMs * REST_PER_WORK);
    let dueMs = this.#clock.monotonicMs();
    do {
      const throttleMs = this.#throttleMs();
      const pauseMs = Math.min(Math.max(restMs, throttleMs), MAX_PAUSE_MS);
      restMs -= pauseMs;
      dueMs += pauseMs;
      this.#owedBytes *= throttleMs > pauseMs ? 1 - pauseMs / throttleMs : 0;
      await sleep(this.#clock, pauseMs);
      this.#assertWanted();
    } while (restMs > 0 || this.#owedBytes > 0);
    this.#countedUntilMs = this.#clock.monotonicMs();
    // A busy thread wakes the cleaner late. That counts as rest for the next turn, so it keeps its share.
    this.#workedMs = -Math.min((this.#countedUntilMs - dueMs) / REST_PER_WORK, MAX_EXTRA_TURN_MS);
  }

  #countWork(): void {
    const nowMs = this.#clock.monotonicMs();
    this.#workedMs += nowMs - this.#countedUntilMs;
    this.#countedUntilMs = nowMs;
  }

  #throttleMs(): number {
    return (1000 * this.#owedBytes) / this.#settings.cleanerBytesPerSecond;
  }
}
