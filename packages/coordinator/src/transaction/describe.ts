import type { ListTransactionsApi, RequestOf } from '@odradek/protocol';
import { type Transaction, TRANSACTION_STATES, type TransactionState } from './transaction.ts';

/** The last two are states of Kafka's that are never stored. A filter may name them all the same. */
const STATE_NAMES: readonly string[] = [...TRANSACTION_STATES, 'Dead', 'PrepareEpochFence'];

export type TransactionFilters = RequestOf<typeof ListTransactionsApi>;

/** As DescribeTransactions has it. */
export interface TransactionDescription {
  readonly transactionalId: string;
  readonly transactionState: TransactionState;
  readonly transactionTimeoutMs: number;
  readonly transactionStartTimeMs: number;
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly topics: readonly { readonly topic: string; readonly partitions: readonly number[] }[];
}

export interface TransactionListing {
  readonly unknownStateFilters: readonly string[];
  readonly transactionStates: readonly TransactionDescription[];
}

export function describeTransaction(transaction: Transaction): TransactionDescription {
  return {
    transactionalId: transaction.transactionalId,
    transactionState: transaction.state,
    transactionTimeoutMs: transaction.timeoutMs,
    transactionStartTimeMs: transaction.startTimestampMs,
    producerId: transaction.producerId,
    producerEpoch: transaction.producerEpoch,
    topics: Array.from(transaction.partitions, ([topic, indexes]) => ({ topic, partitions: [...indexes] })),
  };
}

/** ListTransactions. */
export function listTransactions(
  transactions: readonly Transaction[],
  filters: TransactionFilters,
  timestampMs: number,
): TransactionListing {
  const states = new Set(filters.stateFilters);
  const producerIds = new Set(filters.producerIdFilters);
  const matches = ({ state, producerId, startTimestampMs }: Transaction): boolean =>
    (states.size === 0 || states.has(state)) &&
    (producerIds.size === 0 || producerIds.has(producerId)) &&
    (filters.durationFilter < 0 || timestampMs - startTimestampMs > filters.durationFilter);
  return {
    unknownStateFilters: [...states].filter((name) => !STATE_NAMES.includes(name)),
    transactionStates: transactions.filter(matches).map(describeTransaction),
  };
}
