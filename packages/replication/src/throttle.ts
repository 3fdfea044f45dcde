import type { Clock } from '@odradek/platform';

/** Whether a broker's replica of a partition is throttled. */
export type ThrottledReplicas = (partition: number, brokerId: number) => boolean;

/** Reads `*` or a list such as `0:1,0:2`, of partition and broker. Undefined if the text is neither. */
export function parseThrottledReplicas(text: string): ThrottledReplicas | undefined {
  if (text.trim() === '*') return () => true;
  const replicas = new Set<string>();
  for (const item of text.split(',').filter((each) => each.trim() !== '')) {
    const match = /^(\d+):(\d+)$/.exec(item.trim());
    if (!match) return undefined;
    replicas.add(`${Number(match[1])}:${Number(match[2])}`);
  }
  return (partition, brokerId) => replicas.has(`${partition}:${brokerId}`);
}

/** A bucket that holds one second's bytes. Batches cannot be split, so it may be overdrawn. */
export class Throttle {
  readonly #clock: Clock;
  readonly #currentRate: () => number;
  #bytesPerSecond = Infinity;
  #balanceBytes = 0;
  #refilledAtMs = 0;

  constructor(clock: Clock, bytesPerSecond: () => number) {
    this.#clock = clock;
    this.#currentRate = bytesPerSecond;
  }

  /** The most that one read should take. */
  get burstBytes(): number {
    return this.#currentRate();
  }

  /** How long until the bucket is no longer overdrawn. The rate may be raised meanwhile, so ask again soon. */
  delayMs(): number {
    if (!this.#refill() || this.#balanceBytes >= 0) return 0;
    return Math.min(Math.ceil((-this.#balanceBytes / this.#bytesPerSecond) * 1000), 1000);
  }

  record(bytes: number): void {
    if (this.#refill()) this.#balanceBytes -= bytes;
  }

  /** In-sync replicas count against the rate but cannot be held back, so they run up no lasting debt. */
  recordUnthrottled(bytes: number): void {
    if (!this.#refill()) return;
    const floorBytes = Math.min(this.#balanceBytes, -this.#bytesPerSecond);
    this.#balanceBytes = Math.max(this.#balanceBytes - bytes, floorBytes);
  }

  /** Returns whether there is a limit at all. */
  #refill(): boolean {
    const wasLimited = this.#bytesPerSecond !== Infinity;
    this.#bytesPerSecond = this.#currentRate();
    if (this.#bytesPerSecond === Infinity) return false;
    const nowMs = this.#clock.monotonicMs();
    const earnedBytes = ((nowMs - this.#refilledAtMs) / 1000) * this.#bytesPerSecond;
    this.#balanceBytes = wasLimited ? Math.min(this.#balanceBytes + earnedBytes, this.#bytesPerSecond) : 0;
    this.#refilledAtMs = nowMs;
    return true;
  }
}
