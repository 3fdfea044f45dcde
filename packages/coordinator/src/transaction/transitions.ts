// The transaction state machine. Each function takes what is known of a transactional id, if anything, and
// returns what is to be stored, or the error that refuses the request. CONCURRENT_TRANSACTIONS means "not yet".
import assert from 'node:assert/strict';
import type { TopicPartition } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import {
  isEnding,
  isOpen,
  type PartitionsByTopic,
  type Producer,
  type Transaction,
  type TransactionalProducer,
} from './transaction.ts';

/** The highest epoch that a producer is given. One more fits in an int16, and is kept for fencing it. */
export const LAST_PRODUCER_EPOCH = 32_766;
const NO_PRODUCER_ID = -1;
const NO_PARTITIONS: PartitionsByTopic = new Map();

export type Outcome = Transaction | ErrorCode;

/** A producer that starts gives -1 for its id and epoch. One that recovers from an error gives its own. */
export interface InitRequest extends TransactionalProducer {
  readonly transactionTimeoutMs: number;
}

/** Whether `initProducer` may want a new producer id, counting the epoch that an abort would use up. */
export function mayNeedProducerId(current: Transaction | undefined): boolean {
  return !current || current.producerEpoch + 1 >= LAST_PRODUCER_EPOCH;
}

/** InitProducerId. An ongoing transaction gives PrepareAbort: the request is to be made again when that is over. */
export function initProducer(
  current: Transaction | undefined,
  request: InitRequest,
  newProducerId: number | undefined,
  timestampMs: number,
): Outcome {
  const { transactionalId, producerId, producerEpoch, transactionTimeoutMs: timeoutMs } = request;
  const bumpedFrom = producerId === NO_PRODUCER_ID ? undefined : { producerId, producerEpoch };
  const grant = (producer: Producer): Transaction => ({
    transactionalId,
    ...producer,
    state: 'Empty',
    timeoutMs,
    partitions: NO_PARTITIONS,
    startTimestampMs: -1,
    updateTimestampMs: timestampMs,
    bumpedFrom,
  });

  if (current) {
    const isRetry = isSameProducer(current.bumpedFrom, request);
    if (bumpedFrom && !isRetry && !isSameProducer(current, request)) return ErrorCode.PRODUCER_FENCED;
    if (isEnding(current)) return ErrorCode.CONCURRENT_TRANSACTIONS;
    if (isRetry && current.producerEpoch <= LAST_PRODUCER_EPOCH) return current;
    if (current.state === 'Ongoing') return { ...fence(current, timestampMs), timeoutMs, bumpedFrom };
    if (current.producerEpoch < LAST_PRODUCER_EPOCH) {
      return grant({ producerId: current.producerId, producerEpoch: current.producerEpoch + 1 });
    }
  }
  if (newProducerId === undefined) return ErrorCode.CONCURRENT_TRANSACTIONS;
  return grant({ producerId: newProducerId, producerEpoch: 0 });
}

/** AddPartitionsToTxn and AddOffsetsToTxn. The first of them begins a transaction. */
export function addPartitions(
  known: Transaction | undefined,
  producer: Producer,
  added: readonly TopicPartition[],
  timestampMs: number,
): Outcome {
  const current = admit(known, producer);
  if (typeof current === 'number') return current;
  if (isEnding(current)) return ErrorCode.CONCURRENT_TRANSACTIONS;
  const partitions = new Map(Array.from(current.partitions, ([topic, indexes]) => [topic, new Set(indexes)]));
  for (const { topic, partition } of added) {
    partitions.set(topic, (partitions.get(topic) ?? new Set<number>()).add(partition));
  }
  const startTimestampMs = current.state === 'Ongoing' ? current.startTimestampMs : timestampMs;
  return { ...current, state: 'Ongoing', partitions, startTimestampMs, updateTimestampMs: timestampMs };
}

/** EndTxn. To repeat a decision is harmless, and to reverse it is refused. */
export function endTransaction(
  known: Transaction | undefined,
  producer: Producer,
  isCommit: boolean,
  timestampMs: number,
): Outcome {
  const current = admit(known, producer);
  if (typeof current === 'number') return current;
  const prepared = isCommit ? 'PrepareCommit' : 'PrepareAbort';
  const completed = isCommit ? 'CompleteCommit' : 'CompleteAbort';
  if (current.state === 'Ongoing') return { ...current, state: prepared, updateTimestampMs: timestampMs };
  return current.state === prepared || current.state === completed ? current : ErrorCode.INVALID_TXN_STATE;
}

/** Aborts against the producer's will. The markers carry the higher epoch, so each partition refuses it too. */
export function fence(current: Transaction, timestampMs: number): Transaction {
  assert.equal(current.state, 'Ongoing');
  const producerEpoch = Math.min(current.producerEpoch, LAST_PRODUCER_EPOCH) + 1;
  return {
    ...current,
    state: 'PrepareAbort',
    producerEpoch,
    bumpedFrom: undefined,
    updateTimestampMs: timestampMs,
  };
}

/** Every partition has its marker. */
export function complete(current: Transaction, timestampMs: number): Transaction {
  assert(isEnding(current));
  const state = current.state === 'PrepareCommit' ? 'CompleteCommit' : 'CompleteAbort';
  return { ...current, state, partitions: NO_PARTITIONS, updateTimestampMs: timestampMs };
}

/** Whether a marker is sure to follow what the producer writes to this partition now (KIP-890). */
export function verifyPartition(
  known: Transaction | undefined,
  producer: Producer,
  { topic, partition }: TopicPartition,
): ErrorCode {
  const current = admit(known, producer);
  if (typeof current === 'number') return current;
  if (isEnding(current)) return ErrorCode.CONCURRENT_TRANSACTIONS;
  return current.partitions.get(topic)?.has(partition) ? ErrorCode.NONE : ErrorCode.INVALID_TXN_STATE;
}

/** Never more than the whole timeout, though the start was stamped by another broker's clock. */
export function timeLeftMs({ startTimestampMs, timeoutMs }: Transaction, timestampMs: number): number {
  return Math.min(Math.max(startTimestampMs + timeoutMs - timestampMs, 0), timeoutMs);
}

export function isExpired(transaction: Transaction, expirationMs: number, timestampMs: number): boolean {
  return !isOpen(transaction) && transaction.updateTimestampMs + expirationMs <= timestampMs;
}

function admit(known: Transaction | undefined, producer: Producer): Outcome {
  if (known?.producerId !== producer.producerId) return ErrorCode.INVALID_PRODUCER_ID_MAPPING;
  return known.producerEpoch === producer.producerEpoch ? known : ErrorCode.PRODUCER_FENCED;
}

function isSameProducer(left: Producer | undefined, right: Producer): boolean {
  return left?.producerId === right.producerId && left.producerEpoch === right.producerEpoch;
}
