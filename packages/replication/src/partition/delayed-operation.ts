import assert from 'node:assert/strict';
import type { Clock, Timer } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';

/** How far an offset has come: into the leader's file, below the high watermark, or out of every live log. */
export type Milestone = 'written' | 'committed' | 'deleted';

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

interface AwaitedPartition {
  addWaiter(milestone: Milestone, waiter: OffsetWaiter): void;
  removeWaiter(milestone: Milestone, waiter: OffsetWaiter): void;
}

interface Wait extends OffsetWaiter {
  readonly partition: AwaitedPartition;
  readonly milestone: Milestone;
  isSettled: boolean;
}

/** A request that waits on several partitions, with one timer and one promise for them all. */
export class DelayedOperation {
  readonly #clock: Clock;
  readonly #waits: Wait[] = [];
  #unsettledCount = 0;
  #timer: Timer | undefined;
  #complete: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `onSettled` gets NONE, or why the offset did not reach the milestone. It may be called at once. */
  add(
    partition: AwaitedPartition,
    milestone: Milestone,
    offset: number,
    onSettled: (errorCode: number) => void,
  ): void {
    const wait: Wait = {
      partition,
      milestone,
      offset,
      isSettled: false,
      settle: (errorCode) => {
        assert(!wait.isSettled, 'A wait is settled once');
        wait.isSettled = true;
        onSettled(errorCode);
        if (--this.#unsettledCount > 0) return;
        this.#timer?.cancel();
        this.#complete?.();
      },
    };
    this.#unsettledCount++;
    this.#waits.push(wait);
    partition.addWaiter(milestone, wait);
  }

  /** Gives `result` once every wait has settled: at once if they all have. */
  complete<Result>(timeoutMs: number, result: Result): Result | Promise<Result> {
    if (this.#unsettledCount === 0) return result;
    return new Promise((resolve) => {
      this.#complete = () => resolve(result);
      // A local write always ends, and as in Kafka the timeout does not apply to it.
      if (this.#waits.every((wait) => wait.milestone === 'written')) return;
      this.#timer = this.#clock.schedule(Math.max(timeoutMs, 0), () => this.#expire());
    });
  }

  #expire(): void {
    for (const wait of this.#waits) {
      if (wait.isSettled) continue;
      wait.partition.removeWaiter(wait.milestone, wait);
      wait.settle(ErrorCode.REQUEST_TIMED_OUT);
    }
  }
}
