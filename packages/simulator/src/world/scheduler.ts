import { toError } from '@odradek/platform';

interface Event {
  readonly dueMs: number;
  readonly sequence: number;
  action: (() => void) | undefined;
}

/** Node reports an unhandled rejection only when its own loop gets a turn. */
const EVENTS_PER_YIELD = 512;
/** Far more than any run needs. */
const MAX_EVENTS = 1_000_000;

const isBefore = (left: Event, right: Event): boolean =>
  left.dueMs === right.dueMs ? left.sequence < right.sequence : left.dueMs < right.dueMs;

/** Simulated time: one event after another, each with all the promise reactions that it sets off. */
export class Scheduler {
  #nowMs = 0;
  #sequence = 0;
  #eventCount = 0;
  #failure: Error | undefined;
  /** A binary heap. */
  readonly #events: Event[] = [];

  get nowMs(): number {
    return this.#nowMs;
  }

  get eventCount(): number {
    return this.#eventCount;
  }

  after(delayMs: number, action: () => void): { cancel(): void } {
    const event: Event = { dueMs: this.#nowMs + Math.max(delayMs, 0), sequence: this.#sequence++, action };
    let index = this.#events.length;
    for (let parent; index > 0 && (parent = this.#events[(index - 1) >> 1]) && isBefore(event, parent);) {
      this.#events[index] = parent;
      index = (index - 1) >> 1;
    }
    this.#events[index] = event;
    return { cancel: () => (event.action = undefined) };
  }

  /** Ends the run. The first failure is the one reported. */
  fail(error: unknown): void {
    this.#failure ??= toError(error);
  }

  /** Runs events until `work` settles. Rejects if an event throws, or nothing is left to happen. */
  run<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let isDone = false;
      work.then(
        () => (isDone = true),
        (error: unknown) => this.fail(error),
      );
      const onRejection = (error: unknown): void => this.fail(error);
      const finish = (): void => {
        process.off('unhandledRejection', onRejection);
        if (this.#failure) reject(this.#failure);
        else resolve(work);
      };
      // A tick that is queued from a microtask runs once all microtasks have.
      const afterReactions = (): void => process.nextTick(step);
      const step = (): void => {
        if (isDone || this.#failure) {
          setImmediate(finish);
          return;
        }
        this.#runNextEvent();
        if (this.#eventCount % EVENTS_PER_YIELD === 0) setImmediate(step);
        else void Promise.resolve().then(afterReactions);
      };
      process.on('unhandledRejection', onRejection);
      setImmediate(step);
    });
  }

  #runNextEvent(): void {
    let event = this.#pop();
    while (event && !event.action) event = this.#pop();
    if (!event?.action || this.#eventCount >= MAX_EVENTS) {
      const reason = event
        ? `Something spins: ${MAX_EVENTS} events have passed`
        : 'Nothing is left to happen';
      this.fail(new Error(`${reason}, yet the run has not ended`));
      return;
    }
    this.#nowMs = event.dueMs;
    this.#eventCount++;
    try {
      event.action();
    } catch (error) {
      this.fail(error);
    }
  }

  #pop(): Event | undefined {
    const events = this.#events;
    const first = events[0];
    const last = events.pop();
    if (!last || last === first) return first;
    let index = 0;
    for (;;) {
      const left = events[2 * index + 1];
      const right = events[2 * index + 2];
      const child = left && right && isBefore(right, left) ? right : left;
      if (!child || !isBefore(child, last)) break;
      events[index] = child;
      index = 2 * index + (child === left ? 1 : 2);
    }
    events[index] = last;
    return first;
  }
}
