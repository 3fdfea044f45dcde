// How usage is measured against a quota. Time is an argument, so these are free of I/O.

/** Kafka's quota.window.num and quota.window.size.seconds. */
export interface Windows {
  readonly count: number;
  readonly sizeMs: number;
}

export interface Meter {
  /** A negative amount takes back what was recorded. */
  record(amount: number, perSecond: number, nowMs: number): void;
  /** How long the client must rest to be within its quota again. */
  delayMs(perSecond: number, nowMs: number): number;
}

/** Kafka's Rate: the sum of the latest samples, over the time that they span. */
export class SampledRate implements Meter {
  readonly #windows: Windows;
  /** Oldest first. */
  #samples: { readonly startedAtMs: number; lastAtMs: number; sum: number }[] = [];

  constructor(windows: Windows) {
    this.#windows = windows;
  }

  record(amount: number, _perSecond: number, nowMs: number): void {
    const latest = this.#samples.at(-1);
    if (latest && nowMs - latest.startedAtMs < this.#windows.sizeMs) {
      latest.sum += amount;
      latest.lastAtMs = nowMs;
    } else if (
      this.#samples.push({ startedAtMs: nowMs, lastAtMs: nowMs, sum: amount }) >
      this.#windows.count + 1
    ) {
      this.#samples.shift();
    }
  }

  delayMs(perSecond: number, nowMs: number): number {
    const { count, sizeMs } = this.#windows;
    this.#samples = this.#samples.filter(({ lastAtMs }) => nowMs - lastAtMs < count * sizeMs);
    const sum = this.#samples.reduce((total, sample) => total + sample.sum, 0);
    const elapsedMs = nowMs - (this.#samples[0]?.startedAtMs ?? nowMs);
    // A newcomer counts as having been idle for all the windows but one, or its first request would be a spike.
    const spanMs = Math.max(elapsedMs, (count - 1) * sizeMs + (elapsedMs % sizeMs), 1);
    return Math.max(Math.round((sum / perSecond) * 1000 - spanMs), 0);
  }
}

/** Kafka's TokenBucket (KIP-599), which admits one burst of any size, and nothing more until that is paid for. */
export class TokenBucket implements Meter {
  readonly #burstSeconds: number;
  #tokens = Infinity;
  #filledAtMs = 0;

  constructor({ count, sizeMs }: Windows) {
    this.#burstSeconds = (count * sizeMs) / 1000;
  }

  record(amount: number, perSecond: number, nowMs: number): void {
    this.#refill(perSecond, nowMs);
    this.#tokens -= amount;
  }

  delayMs(perSecond: number, nowMs: number): number {
    this.#refill(perSecond, nowMs);
    return Math.max(Math.round((-this.#tokens / perSecond) * 1000), 0);
  }

  #refill(perSecond: number, nowMs: number): void {
    const earned = (perSecond * (nowMs - this.#filledAtMs)) / 1000;
    this.#tokens = Math.min(this.#tokens + earned, perSecond * this.#burstSeconds);
    this.#filledAtMs = nowMs;
  }
}
