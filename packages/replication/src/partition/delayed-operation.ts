import type { Clock, Timer } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import type { OffsetWaiter } from './offset-waiters.ts';
import type { Milestone, Partition } from './partition.ts';

interface Wait extends OffsetWaiter {
  readonly partition: Partition;
  readonly milestone: Milestone;
  isSettled: boolean;
}

const MAX_TIMER_MS = 2 ** 31 - 1;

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
    partition: Partition,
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
      this.#timer = this.#clock.schedule(Math.min(Math.max(timeoutMs, 0), MAX_TIMER_MS), () =>
        this.#expire(),
      );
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
