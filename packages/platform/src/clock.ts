export interface Timer {
  /** Harmless after the timer has fired. */
  cancel(): void;
}

export interface Clock {
  /** Wall time, for timestamps only: it can jump. */
  nowMs(): number;
  /** Never goes back. Its origin is arbitrary, and differs between processes. */
  monotonicMs(): number;
  schedule(delayMs: number, callback: () => void): Timer;
  /** Runs `callback` at the end of this turn of the event loop, after all the I/O that is ready. */
  defer(callback: () => void): void;
}

export function sleep(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.schedule(delayMs, resolve));
}

/** Lets I/O in between the steps of a long job. */
export function nextTurn(clock: Clock): Promise<void> {
  return new Promise((resolve) => clock.defer(resolve));
}

/** Runs `callback` every `intervalMs`. Ticks missed during a pause are not made up. */
export function repeat(clock: Clock, intervalMs: number, callback: () => void): Timer {
  const tick = (): void => {
    timer = clock.schedule(intervalMs, tick);
    callback();
  };
  let timer = clock.schedule(intervalMs, tick);
  return { cancel: () => timer.cancel() };
}

export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';
}

/** Rejects with a TimeoutError that names `what`. The work itself is not stopped. */
export function withTimeout<T>(clock: Clock, timeoutMs: number, what: string, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = clock.schedule(timeoutMs, () =>
      reject(new TimeoutError(`${what} timed out after ${timeoutMs} ms`)),
    );
    void work.then(resolve, reject).finally(() => timer.cancel());
  });
}
