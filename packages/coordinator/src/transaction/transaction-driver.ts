import { type Clock, deferred, type Logger, sleep, type Timer } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { InternalLog } from '../runtime/internal-log.ts';
import type { MarkerSender } from './peers/marker-sender.ts';
import { transactionRecord } from './records.ts';
import type { TransactionCounts } from './transaction-metrics.ts';
import { isEnding, listPartitions, type Transaction } from './transaction.ts';
import { complete, fence, timeLeftMs } from './transitions.ts';

/** Between attempts to write to a log that is short of replicas. */
export const WRITE_RETRY_MS = 100;

export interface DriverOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly markerSender: Pick<MarkerSender, 'send' | 'cancel'>;
  readonly counts: TransactionCounts;
}

/**
 * Takes the steps that no client asks for: it aborts a transaction whose time is up, and sees a decided one
 * through its markers. It acts on stored states alone, so a new coordinator carries on where the last one stopped.
 */
export class TransactionDriver {
  readonly #options: DriverOptions;
  readonly #log: InternalLog;
  readonly #lookUp: (transactionalId: string) => Transaction | undefined;
  readonly #timeouts = new Map<string, Timer>();
  /** For each transaction that awaits its markers, the requests that wait in turn, in order of arrival. */
  readonly #endings = new Map<string, Set<() => void>>();
  #isClosed = false;

  constructor(
    options: DriverOptions,
    log: InternalLog,
    lookUp: (transactionalId: string) => Transaction | undefined,
  ) {
    this.#options = options;
    this.#log = log;
    this.#lookUp = lookUp;
  }

  /** Throws KafkaError, and has then changed nothing. */
  store(transaction: Transaction): void {
    this.#log.append([transactionRecord(transaction.transactionalId, transaction)]);
    this.watch(transaction);
  }

  /** Starts what the state calls for, unless that is under way. */
  watch(transaction: Transaction): void {
    const { transactionalId: id } = transaction;
    if (transaction.state !== 'Ongoing') {
      this.#timeouts.get(id)?.cancel();
      this.#timeouts.delete(id);
    } else if (!this.#timeouts.has(id)) {
      this.#abortAfter(timeLeftMs(transaction, this.#options.clock.nowMs()), id);
    }
    if (!isEnding(transaction)) {
      for (const wake of this.#endings.get(id) ?? []) wake();
      this.#endings.delete(id);
    } else if (!this.#endings.has(id)) {
      this.#endings.set(id, new Set());
      void this.#finish(transaction);
    }
  }

  /** Waits for a decided transaction to be complete. Throws what its producer's next request should get if not. */
  async untilComplete(transactionalId: string, timeoutMs: number): Promise<void> {
    const waiters = this.#endings.get(transactionalId);
    if (!waiters) throw new KafkaError(ErrorCode.CONCURRENT_TRANSACTIONS);
    const { promise, resolve, reject } = deferred();
    const timer = this.#options.clock.schedule(timeoutMs, () => {
      waiters.delete(resolve);
      reject(new KafkaError(ErrorCode.CONCURRENT_TRANSACTIONS));
    });
    waiters.add(resolve);
    await promise;
    timer.cancel();
    if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
  }

  close(): void {
    this.#isClosed = true;
    this.#options.markerSender.cancel(this.#log.partition);
    for (const timer of this.#timeouts.values()) timer.cancel();
    for (const waiters of this.#endings.values()) for (const wake of waiters) wake();
    this.#endings.clear();
  }

  #abortAfter(delayMs: number, transactionalId: string): void {
    const { clock, logger, counts } = this.#options;
    const abort = (): void => {
      const transaction = this.#lookUp(transactionalId);
      if (transaction?.state !== 'Ongoing') return;
      try {
        this.store(fence(transaction, clock.nowMs()));
        counts.timedOut += 1;
        logger.info(
          { transactionalId },
          `Aborting a transaction past its timeout of ${transaction.timeoutMs} ms`,
        );
      } catch (error) {
        if (!(error instanceof KafkaError)) throw error;
        if (!this.#isClosed) this.#abortAfter(WRITE_RETRY_MS, transactionalId);
      }
    };
    this.#timeouts.set(transactionalId, clock.schedule(delayMs, abort));
  }

  async #finish(transaction: Transaction): Promise<void> {
    const { clock, markerSender, counts } = this.#options;
    const { producerId, producerEpoch, transactionVersion } = transaction;
    const isCommit = transaction.state === 'PrepareCommit';
    await this.#insist(async () => {
      // No partition may act on a decision that a failover could still undo.
      await this.#log.whenCommitted();
      const { partition: coordinatorPartition, leaderEpoch: coordinatorEpoch } = this.#log;
      const marker = {
        producerId,
        producerEpoch,
        coordinatorPartition,
        coordinatorEpoch,
        isCommit,
        transactionVersion,
      };
      await markerSender.send(marker, listPartitions(transaction));
    });
    await this.#insist(() => {
      this.store(complete(transaction, clock.nowMs()));
      counts[isCommit ? 'committed' : 'aborted'] += 1;
      if (isCommit && transactionVersion === 2) counts.committedInVersion2 += 1;
    });
  }

  /** Repeats a step until it succeeds, or has become the next coordinator's business. */
  async #insist(step: () => Promise<void> | void): Promise<void> {
    while (!this.#isClosed) {
      try {
        await step();
        return;
      } catch (error) {
        if (!(error instanceof KafkaError)) throw error;
        await sleep(this.#options.clock, WRITE_RETRY_MS);
      }
    }
  }
}
