export interface OffsetWaiter {
  readonly offset: number;
  /** Called once, with Kafka's error code. It must not call back into the partition. */
  settle(errorCode: number): void;
}

/** Requests that wait for a rising offset to reach theirs, lowest first. */
export class OffsetWaiters {
  readonly #waiters: OffsetWaiter[] = [];

  get isEmpty(): boolean {
    return this.#waiters.length === 0;
  }

  add(waiter: OffsetWaiter): void {
    const index = this.#waiters.findLastIndex((other) => other.offset <= waiter.offset) + 1;
    if (index === this.#waiters.length) this.#waiters.push(waiter);
    else this.#waiters.splice(index, 0, waiter);
  }

  remove(waiter: OffsetWaiter): void {
    const index = this.#waiters.indexOf(waiter);
    if (index >= 0) this.#waiters.splice(index, 1);
  }

  settleUpTo(offset: number, errorCode: number): void {
    for (let first = this.#waiters[0]; first && first.offset <= offset; first = this.#waiters[0]) {
      this.#waiters.shift();
      first.settle(errorCode);
    }
  }
}
