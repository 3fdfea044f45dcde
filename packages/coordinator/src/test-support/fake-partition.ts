import { deferred, type Clock } from '@odradek/platform';
import {
  batchLastOffset,
  buildMarkerBatch,
  ErrorCode,
  KafkaError,
  readRecords,
  stampBatch,
} from '@odradek/protocol';

/** A leader's partition in memory. Appends commit at once, unless `isReplicating` is off. */
export class FakePartition {
  batches: Buffer[] = [];
  highWatermark = 0;
  leaderEpoch = 0;
  isReplicating = true;
  appendError: number | undefined;
  /** Reads wait for it. */
  diskGate: Promise<void> | undefined;
  readonly #clock: Clock;
  #waiters: (() => void)[] = [];

  log = {
    logStartOffset: 0,
    logEndOffset: 0,
    read: async (fromOffset: number) => {
      await this.diskGate;
      return this.batches.filter((batch) => batchLastOffset(batch) >= fromOffset).slice(0, 3);
    },
  };

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get records() {
    return this.batches.flatMap((batch) => readRecords(batch));
  }

  append(batch: Buffer) {
    if (this.appendError) throw new KafkaError(this.appendError);
    if (batch.length > 1024 * 1024) throw new KafkaError(ErrorCode.MESSAGE_TOO_LARGE);
    stampBatch(batch, this.log.logEndOffset, 0);
    this.batches.push(batch);
    this.log.logEndOffset = batchLastOffset(batch) + 1;
    if (this.isReplicating) this.replicate();
  }

  /** Every transactional write is to be verified. */
  guardTransaction() {
    return {};
  }

  appendAsCoordinator(batch: Buffer) {
    this.append(batch);
  }

  appendMarker(marker) {
    this.append(buildMarkerBatch(marker, 0));
    return { lastOffset: this.log.logEndOffset - 1 };
  }

  replicate() {
    this.highWatermark = this.log.logEndOffset;
    for (const wake of this.#waiters.splice(0)) wake();
  }

  awaitCommitted(_endOffset: number, timeoutMs: number) {
    const { promise, resolve } = deferred<number>();
    this.#waiters.push(() => resolve(ErrorCode.NONE));
    this.#clock.schedule(timeoutMs, () => resolve(ErrorCode.REQUEST_TIMED_OUT));
    return promise;
  }
}
