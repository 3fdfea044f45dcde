import { type Clock, nextTurn } from '@odradek/platform';
import { ErrorCode, KafkaError, type ListTransactionsApi, type RequestOf } from '@odradek/protocol';
import { compileRegex } from '../runtime/regex.ts';
import { type Transaction, TRANSACTION_STATES, type TransactionState } from './transaction.ts';

/** The last two are states of Kafka's that are never stored. A filter may name them all the same. */
const STATE_NAMES: readonly string[] = [...TRANSACTION_STATES, 'Dead', 'PrepareEpochFence'];

/** Clients choose both the pattern and the ids. The work is at most the product of their sizes, in steps. */
const STEPS_PER_TURN = 1e6;
const MAX_STEPS_PER_ID = 2e7;
const MAX_STEPS = 1e9;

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
export async function listTransactions(
  transactions: readonly Transaction[],
  filters: TransactionFilters,
  clock: Clock,
): Promise<TransactionListing> {
  const timestampMs = clock.nowMs();
  const states = new Set(filters.stateFilters);
  const producerIds = new Set(filters.producerIdFilters);
  const matches = ({ state, producerId, startTimestampMs }: Transaction): boolean =>
    (states.size === 0 || states.has(state)) &&
    (producerIds.size === 0 || producerIds.has(producerId)) &&
    (filters.durationFilter < 0 || timestampMs - startTimestampMs > filters.durationFilter);
  const listed = await withIdsMatching(filters.transactionalIdPattern, transactions.filter(matches), clock);
  return {
    unknownStateFilters: [...states].filter((name) => !STATE_NAMES.includes(name)),
    transactionStates: listed.map(describeTransaction),
  };
}

async function withIdsMatching(
  pattern: string | null,
  transactions: Transaction[],
  clock: Clock,
): Promise<Transaction[]> {
  if (!pattern) return transactions;
  const regex = compileRegex(pattern, 'The pattern of transactional ids');
  const matching: Transaction[] = [];
  let [stepCount, turnEnd] = [0, STEPS_PER_TURN];
  for (const transaction of transactions) {
    const cost = regex.stepsPerCharacter * transaction.transactionalId.length;
    stepCount += cost;
    if (cost > MAX_STEPS_PER_ID || stepCount > MAX_STEPS)
      throw new KafkaError(ErrorCode.INVALID_REGULAR_EXPRESSION, 'The pattern is too large for these ids');
    if (regex.matches(transaction.transactionalId)) matching.push(transaction);
    if (stepCount < turnEnd) continue;
    turnEnd = stepCount + STEPS_PER_TURN;
    await nextTurn(clock);
  }
  return matching;
}
