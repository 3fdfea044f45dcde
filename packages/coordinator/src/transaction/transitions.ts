// The transaction state machine. Each function takes what is known of a transactional id, if anything, and
// returns what is to be stored, or the error that refuses the request. CONCURRENT_TRANSACTIONS means "not yet".
import assert from 'node:assert/strict';
import type { TopicPartition } from '@odradek/metadata';
import { ErrorCode, type TransactionVersion } from '@odradek/protocol';
import {
  currentProducer,
  isEnding,
  isOpen,
  type PartitionsByTopic,
  type Producer,
  type Transaction,
  type TransactionalProducer,
} from './transaction.ts';

/** The highest epoch that a producer is given. One more fits in an int16, and is kept for markers. */
export const LAST_PRODUCER_EPOCH = 32_766;
const NO_PRODUCER_ID = -1;
const NO_PARTITIONS: PartitionsByTopic = new Map();

export type Outcome = Transaction | ErrorCode;

/** A producer that starts gives -1 for its id and epoch. One that recovers from an error gives its own. */
export interface InitRequest extends TransactionalProducer {
  readonly transactionTimeoutMs: number;
}

export interface EndRequest extends TransactionalProducer {
  readonly isCommit: boolean;
  readonly transactionVersion: TransactionVersion;
}

/** Whether a transition may want a new producer id, counting the epoch that an abort would use up. */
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
    transactionVersion: current?.transactionVersion ?? 1,
    bumpedFrom,
    nextProducerId: undefined,
  });

  if (current) {
    const isRetry = isSameProducer(current.bumpedFrom, request);
    const isCurrent = isSameProducer(currentProducer(current), request);
    if (bumpedFrom && !isRetry && !isCurrent) return ErrorCode.PRODUCER_FENCED;
    if (isEnding(current)) return ErrorCode.CONCURRENT_TRANSACTIONS;
    if (isRetry && current.producerEpoch <= LAST_PRODUCER_EPOCH) {
      return hasEndedEpoch(current, request) ? grant(currentProducer(current)) : current;
    }
    if (current.state === 'Ongoing') return { ...fence(current, timestampMs), timeoutMs, bumpedFrom };
    if (current.producerEpoch < LAST_PRODUCER_EPOCH) {
      return grant({ producerId: current.producerId, producerEpoch: current.producerEpoch + 1 });
    }
  }
  if (newProducerId === undefined) return ErrorCode.CONCURRENT_TRANSACTIONS;
  return grant({ producerId: newProducerId, producerEpoch: 0 });
}

/** AddPartitionsToTxn, AddOffsetsToTxn, and a write of version 2. The first of them begins a transaction. */
export function addPartitions(
  known: Transaction | undefined,
  producer: Producer,
  added: readonly TopicPartition[],
  transactionVersion: TransactionVersion,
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
  return {
    ...current,
    state: 'Ongoing',
    partitions,
    transactionVersion,
    startTimestampMs,
    updateTimestampMs: timestampMs,
  };
}

/** EndTxn. To repeat a decision is harmless, and to reverse it is refused. */
export function endTransaction(
  known: Transaction | undefined,
  request: EndRequest,
  newProducerId: number | undefined,
  timestampMs: number,
): Outcome {
  if (request.transactionVersion === 2) return endEpoch(known, request, newProducerId, timestampMs);
  const current = admit(known, request);
  if (typeof current === 'number') return current;
  if (current.state === 'Ongoing') return decide(current, request.isCommit, timestampMs);
  return hasDecided(current, request.isCommit) ? current : ErrorCode.INVALID_TXN_STATE;
}

/** Version 2. The epoch ends with its transaction, so no request of that one can count for the next. */
function endEpoch(
  known: Transaction | undefined,
  request: EndRequest,
  newProducerId: number | undefined,
  timestampMs: number,
): Outcome {
  const { isCommit } = request;
  if (known && hasEndedEpoch(known, request)) {
    if (!hasDecided(known, isCommit)) return ErrorCode.INVALID_TXN_STATE;
    if (currentProducer(known).producerEpoch <= LAST_PRODUCER_EPOCH) return known;
    // A timeout took the last epoch.
    if (isEnding(known) || newProducerId === undefined) return ErrorCode.CONCURRENT_TRANSACTIONS;
    return { ...known, producerId: newProducerId, producerEpoch: 0 };
  }
  const current = admit(known, request);
  if (typeof current === 'number') return current;
  if (isEnding(current)) return ErrorCode.CONCURRENT_TRANSACTIONS;
  // A producer cannot know whether a write that failed has begun a transaction, so it may always abort.
  const hasBegun = current.state === 'Ongoing';
  if (!hasBegun && isCommit) return ErrorCode.INVALID_TXN_STATE;
  const isLastEpoch = current.producerEpoch === LAST_PRODUCER_EPOCH;
  if (isLastEpoch && newProducerId === undefined) return ErrorCode.CONCURRENT_TRANSACTIONS;
  return {
    ...inNextEpoch(decide(current, isCommit, timestampMs)),
    startTimestampMs: hasBegun ? current.startTimestampMs : timestampMs,
    nextProducerId: isLastEpoch ? newProducerId : undefined,
  };
}

/** Aborts against the producer's will. The markers carry the higher epoch, so each partition refuses it too. */
export function fence(current: Transaction, timestampMs: number): Transaction {
  assert.equal(current.state, 'Ongoing');
  return inNextEpoch(decide(current, false, timestampMs));
}

/** Every partition has its marker. */
export function complete(current: Transaction, timestampMs: number): Transaction {
  assert(isEnding(current));
  return {
    ...current,
    ...currentProducer(current),
    state: current.state === 'PrepareCommit' ? 'CompleteCommit' : 'CompleteAbort',
    partitions: NO_PARTITIONS,
    nextProducerId: undefined,
    updateTimestampMs: timestampMs,
  };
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
  return current.partitions.get(topic)?.has(partition) ? ErrorCode.NONE : ErrorCode.TRANSACTION_ABORTABLE;
}

/** Never more than the whole timeout, though the start was stamped by another broker's clock. */
export function timeLeftMs({ startTimestampMs, timeoutMs }: Transaction, timestampMs: number): number {
  return Math.min(Math.max(startTimestampMs + timeoutMs - timestampMs, 0), timeoutMs);
}

export function isExpired(transaction: Transaction, expirationMs: number, timestampMs: number): boolean {
  return !isOpen(transaction) && transaction.updateTimestampMs + expirationMs <= timestampMs;
}

function decide(current: Transaction, isCommit: boolean, updateTimestampMs: number): Transaction {
  const state = isCommit ? 'PrepareCommit' : 'PrepareAbort';
  return { ...current, state, transactionVersion: 1, updateTimestampMs };
}

function inNextEpoch(decided: Transaction): Transaction {
  const producerEpoch = Math.min(decided.producerEpoch, LAST_PRODUCER_EPOCH) + 1;
  return { ...decided, producerEpoch, transactionVersion: 2, bumpedFrom: currentProducer(decided) };
}

function hasDecided({ state }: Transaction, isCommit: boolean): boolean {
  return state.endsWith(isCommit ? 'Commit' : 'Abort');
}

/** Whether the latest decision is the one that ended this producer's epoch. */
function hasEndedEpoch(known: Transaction, producer: Producer): boolean {
  const isDecided = hasDecided(known, true) || hasDecided(known, false);
  return isDecided && known.transactionVersion === 2 && isSameProducer(known.bumpedFrom, producer);
}

function admit(known: Transaction | undefined, producer: Producer): Outcome {
  const expected = known && currentProducer(known);
  if (!known || expected?.producerId !== producer.producerId) return ErrorCode.INVALID_PRODUCER_ID_MAPPING;
  if (producer.producerEpoch > LAST_PRODUCER_EPOCH) return ErrorCode.PRODUCER_FENCED;
  return expected.producerEpoch === producer.producerEpoch ? known : ErrorCode.PRODUCER_FENCED;
}

function isSameProducer(left: Producer | undefined, right: Producer): boolean {
  return left?.producerId === right.producerId && left.producerEpoch === right.producerEpoch;
}
