import type { TopicPartition } from '@odradek/metadata';
import { messageOf } from '@odradek/platform';
import { ErrorCode, KafkaError, type TransactionVersion } from '@odradek/protocol';
import type { Shard } from '../runtime/coordinator-runtime.ts';
import type { InternalLog, KeyedRecord } from '../runtime/internal-log.ts';
import { describeTransaction, type TransactionDescription } from './describe.ts';
import { decodeRecord, transactionRecord } from './records.ts';
import { type DriverOptions, TransactionDriver } from './transaction-driver.ts';
import {
  currentProducer,
  isEnding,
  type Producer,
  type Transaction,
  type TransactionalProducer,
} from './transaction.ts';
import {
  addPartitions,
  type EndRequest,
  endTransaction,
  initProducer,
  type InitRequest,
  isExpired,
  mayNeedProducerId,
  type Outcome,
  verifyPartition,
} from './transitions.ts';

/** Clients can make transactional ids for nothing, so there has to be an end to them. */
export const MAX_IDS_PER_PARTITION = 100_000;
/** A request waits this long for the markers of the transaction before, since an error would mean a back-off. */
export const MARKER_WAIT_MS = 1000;

export interface ShardOptions extends DriverOptions {
  readonly newProducerId: () => Promise<number>;
}

/**
 * The transactional ids that hash to one partition of __transaction_state, with a method for each request. A
 * method throws a KafkaError to refuse.
 */
export class TransactionShard implements Shard {
  readonly #options: ShardOptions;
  readonly #log: InternalLog;
  readonly #transactions = new Map<string, Transaction>();
  readonly #driver: TransactionDriver;

  constructor(options: ShardOptions, log: InternalLog) {
    this.#options = options;
    this.#log = log;
    this.#driver = new TransactionDriver(options, log, (id) => this.#transactions.get(id));
  }

  transactions(): Transaction[] {
    return [...this.#transactions.values()];
  }

  async initProducer(request: InitRequest): Promise<Producer> {
    const known = this.#transactions.get(request.transactionalId);
    if (!known && this.#transactions.size >= MAX_IDS_PER_PARTITION) {
      throw new KafkaError(
        ErrorCode.COORDINATOR_NOT_AVAILABLE,
        'The coordinator holds too many transactional ids',
      );
    }
    const newProducerId = mayNeedProducerId(known) ? await this.#options.newProducerId() : undefined;
    const granted = await this.#change(request, (current, timestampMs) => {
      const outcome = initProducer(current, request, newProducerId, timestampMs);
      if (typeof outcome === 'number' || !isEnding(outcome)) return outcome;
      this.#driver.store(outcome);
      return ErrorCode.CONCURRENT_TRANSACTIONS;
    });
    return currentProducer(granted);
  }

  async addPartitions(
    producer: TransactionalProducer,
    partitions: readonly TopicPartition[],
    transactionVersion: TransactionVersion = 1,
  ): Promise<void> {
    try {
      await this.#change(producer, (current, timestampMs) =>
        addPartitions(current, producer, partitions, transactionVersion, timestampMs),
      );
    } catch (error) {
      if (!(error instanceof KafkaError) || error.code !== ErrorCode.MESSAGE_TOO_LARGE) throw error;
      const { transactionalId } = producer;
      this.#options.logger.warn(
        { transactionalId },
        'A transaction has more partitions than fit in a record',
      );
      throw new KafkaError(ErrorCode.UNKNOWN_SERVER_ERROR);
    }
  }

  /** Resolves once the decision is safe, with what the producer is from now on. The markers follow. */
  async endTransaction(request: EndRequest): Promise<Producer> {
    const known = this.#transactions.get(request.transactionalId);
    const mayRotate = request.transactionVersion === 2 && known && mayNeedProducerId(known);
    const newProducerId = mayRotate ? await this.#options.newProducerId() : undefined;
    const decided = await this.#change(request, (current, timestampMs) =>
      endTransaction(current, request, newProducerId, timestampMs),
    );
    return currentProducer(decided);
  }

  /** An error code for each partition. */
  async verify(producer: TransactionalProducer, partitions: readonly TopicPartition[]): Promise<number[]> {
    const current = this.#transactions.get(producer.transactionalId);
    const errorCodes = partitions.map((partition) => verifyPartition(current, producer, partition));
    // A stale "yes" is caught by the leader's guard, and a stale "not yet" is asked again.
    const isRefused = errorCodes.some(
      (code) => code !== ErrorCode.NONE && code !== ErrorCode.CONCURRENT_TRANSACTIONS,
    );
    if (isRefused) this.#confirmRefusal(producer, current);
    await this.#log.whenCommitted();
    return errorCodes;
  }

  async describe(transactionalId: string): Promise<TransactionDescription> {
    const current = this.#transactions.get(transactionalId);
    await this.#log.whenCommitted();
    if (!current) throw new KafkaError(ErrorCode.TRANSACTIONAL_ID_NOT_FOUND);
    return describeTransaction(current);
  }

  /** Forgets the ids that have been idle for too long. A failure leaves them for the next check. */
  expire(expirationMs: number): void {
    const { clock, logger } = this.#options;
    const expired = this.transactions().filter((each) => isExpired(each, expirationMs, clock.nowMs()));
    try {
      this.#log.appendInBulk(
        expired.map(({ transactionalId }) => transactionRecord(transactionalId, undefined)),
      );
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      logger.warn(`Cannot forget expired transactional ids yet: ${messageOf(error)}`);
    }
  }

  replay(record: KeyedRecord): void {
    const { transactionalId, transaction } = decodeRecord(record);
    if (transaction) this.#transactions.set(transactionalId, transaction);
    else this.#transactions.delete(transactionalId);
  }

  activate(): void {
    for (const transaction of this.#transactions.values()) this.#driver.watch(transaction);
  }

  close(): void {
    this.#driver.close();
  }

  /**
   * Stores the outcome of a transition, and resolves when it is committed.
   *
   * An outcome that changes nothing is written all the same. A coordinator that has been replaced may not know
   * it, and only a write that commits proves its memory current: else it could take the commit that it
   * remembers for the one that is asked for.
   */
  async #change(
    producer: TransactionalProducer,
    transition: (current: Transaction | undefined, timestampMs: number) => Outcome,
  ): Promise<Transaction> {
    const { clock } = this.#options;
    const { transactionalId } = producer;
    const deadlineMs = clock.monotonicMs() + MARKER_WAIT_MS;
    for (;;) {
      const current = this.#transactions.get(transactionalId);
      const outcome = transition(current, clock.nowMs());
      if (outcome === ErrorCode.CONCURRENT_TRANSACTIONS) {
        await this.#driver.untilComplete(transactionalId, Math.max(deadlineMs - clock.monotonicMs(), 0));
        continue;
      }
      if (typeof outcome === 'number') this.#confirmRefusal(producer, current);
      else this.#driver.store(outcome);
      await this.#log.whenCommitted();
      if (typeof outcome === 'number') throw new KafkaError(outcome);
      return outcome;
    }
  }

  /** Writes the state again, so that a refusal waits for a commit: a successor may have granted what it lacks. */
  #confirmRefusal(
    { transactionalId, producerId, producerEpoch }: TransactionalProducer,
    current: Transaction | undefined,
  ): void {
    // A producer id's epochs only rise, so a zombie is one whatever has happened since.
    const isZombie = current?.producerId === producerId && producerEpoch < current.producerEpoch;
    if (!isZombie) this.#log.append([transactionRecord(transactionalId, current)]);
  }
}
