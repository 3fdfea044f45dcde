import { deferred, type Deferred } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';

interface Waiter extends Deferred<void> {
  readonly offset: number;
}

/** The offset up to which appends may be acknowledged, and those who wait for it to rise. */
export class WriteProgress {
  listener: (() => void) | undefined;
  #offset: number;
  /** By ascending offset. */
  #waiters: Waiter[] = [];

  constructor(offset: number) {
    this.#offset = offset;
  }

  get offset(): number {
    return this.#offset;
  }

  whenReached(offset: number): Promise<void> {
    if (offset <= this.#offset) return Promise.resolve();
    const last = this.#waiters.at(-1);
    if (last?.offset === offset) return last.promise;
    const waiter = { ...deferred(), offset };
    this.#waiters.push(waiter);
    return waiter.promise;
  }

  advanceTo(offset: number): void {
    if (offset <= this.#offset) return;
    this.#offset = offset;
    for (let first; (first = this.#waiters[0]) && first.offset <= offset;) {
      this.#waiters.shift();
      first.resolve();
    }
    this.listener?.();
  }

  /** What lies beyond must be reported again. Those who wait go on waiting. */
  retreatTo(offset: number): void {
    this.#offset = Math.min(this.#offset, offset);
  }

  truncateTo(endOffset: number): void {
    this.retreatTo(endOffset);
    if (this.#waiters.length === 0) return;
    this.failAbove(endOffset, new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, 'The log was truncated'));
  }

  restartAt(offset: number): void {
    this.truncateTo(-1);
    this.#offset = offset;
  }

  failAbove(offset: number, error: KafkaError): void {
    for (const waiter of this.#waiters) if (waiter.offset > offset) waiter.reject(error);
    this.#waiters = this.#waiters.filter((waiter) => waiter.offset <= offset);
  }
}
