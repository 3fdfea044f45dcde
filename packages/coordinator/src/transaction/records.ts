// The records of __transaction_state, in Kafka's format. Each holds all that is known of its transactional id.
import { array, defineMessage, int16, int32, int64, int8, string, structs } from '@odradek/protocol';
import type { KeyedRecord } from '../runtime/internal-log.ts';
import { decode, encode } from '../runtime/record-format.ts';
import { type Transaction, TRANSACTION_STATES } from './transaction.ts';

const TransactionLogKey = defineMessage({
  name: 'TransactionLogKey',
  versions: [0, 0],
  fields: { transactionalId: string },
});

const TransactionLogValue = defineMessage({
  name: 'TransactionLogValue',
  versions: [0, 1],
  flexibleSince: 1,
  fields: {
    producerId: int64,
    producerEpoch: int16,
    timeoutMs: int32,
    status: int8,
    partitions: structs({ topic: string, partitionIds: array(int32) }).nullable(),
    updateTimestampMs: int64,
    startTimestampMs: int64,
    previousProducerId: int64.since(1).default(-1).tagged(0),
    nextProducerId: int64.since(1).default(-1).tagged(1),
    clientTransactionVersion: int16.since(1).tagged(2),
    // Kafka keeps this in memory only, and skips the tag. Stored, it lets a bump be retried across a failover.
    previousProducerEpoch: int16.since(1).default(-1).tagged(10_000),
  },
});

/** Undefined forgets the id. */
export function transactionRecord(
  transactionalId: string,
  transaction: Transaction | undefined,
): KeyedRecord {
  const key = encode(TransactionLogKey, TransactionLogKey.maxVersion, { transactionalId });
  if (!transaction) return { key, value: null };
  const { state, partitions, bumpedFrom, transactionVersion } = transaction;
  const topics = Array.from(partitions, ([topic, indexes]) => ({ topic, partitionIds: [...indexes] }));
  const value = encode(TransactionLogValue, TransactionLogValue.maxVersion, {
    producerId: transaction.producerId,
    producerEpoch: transaction.producerEpoch,
    timeoutMs: transaction.timeoutMs,
    updateTimestampMs: transaction.updateTimestampMs,
    startTimestampMs: transaction.startTimestampMs,
    nextProducerId: transaction.nextProducerId,
    status: TRANSACTION_STATES.indexOf(state),
    partitions: state === 'Empty' ? null : topics,
    clientTransactionVersion: transactionVersion === 2 ? transactionVersion : undefined,
    previousProducerId: bumpedFrom?.producerId,
    previousProducerEpoch: bumpedFrom?.producerEpoch,
  });
  return { key, value };
}

/** Throws for a record that it cannot read: to skip one could leave a transaction open, or reverse it. */
export function decodeRecord({ key, value }: KeyedRecord): {
  transactionalId: string;
  transaction?: Transaction;
} {
  const { transactionalId } = decode(TransactionLogKey, key);
  if (!value) return { transactionalId };
  const {
    status,
    partitions,
    previousProducerId,
    previousProducerEpoch,
    nextProducerId,
    clientTransactionVersion,
    ...rest
  } = decode(TransactionLogValue, value);
  const state = TRANSACTION_STATES[status];
  if (!state) throw new Error(`Transactional id ${transactionalId} is in the unknown state ${status}`);
  const bumpedFrom = { producerId: previousProducerId, producerEpoch: previousProducerEpoch };
  const transaction: Transaction = {
    transactionalId,
    ...rest,
    state,
    partitions: new Map(partitions?.map(({ topic, partitionIds }) => [topic, new Set(partitionIds)])),
    transactionVersion: clientTransactionVersion >= 2 ? 2 : 1,
    bumpedFrom: previousProducerEpoch < 0 ? undefined : bumpedFrom,
    nextProducerId: nextProducerId < 0 ? undefined : nextProducerId,
  };
  return { transactionalId, transaction };
}
