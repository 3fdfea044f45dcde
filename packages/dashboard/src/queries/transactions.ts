import { partitionName } from '@odradek/client';
import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { nowMs } from '@odradek/observer';
import type { OpenTransactionsView } from '../query-messages.ts';
import { readCoordinators } from './coordinators.ts';
import { count, excerpt } from './lists.ts';
import type { Readings } from './readings.ts';

const MAX_TRANSACTIONS = 200;
const MAX_PARTITIONS = 10;

/** From the coordinators' /state, as last read. */
export function openTransactions(readings: Readings): OpenTransactionsView {
  const coordinators = readCoordinators(
    readings,
    TRANSACTION_STATE_TOPIC,
    'transactions',
    (it) => it.transactions,
  );
  const listed = coordinators.states.flatMap(({ brokerId, state }) =>
    state.open
      .filter(({ transactionalId }) => coordinators.isCoordinator(brokerId, transactionalId))
      .map((transaction) => ({ ...transaction, coordinatorId: brokerId })),
  );
  const total = coordinators.states.reduce(
    (sum, { state }) => sum + state.openCount - state.open.length,
    listed.length,
  );
  const oldest = listed
    .sort((left, right) => left.transactionStartTimeMs - right.transactionStartTimeMs)
    .slice(0, MAX_TRANSACTIONS)
    .map(({ transactionalId, coordinatorId, producerId, producerEpoch, ...transaction }) => {
      const names = transaction.topics.flatMap(({ topic, partitions }) =>
        partitions.map((partition) => partitionName({ topic, partition })),
      );
      return {
        transactionalId,
        state: transaction.transactionState,
        coordinatorId,
        producerId,
        producerEpoch,
        ageMs: Math.max(nowMs() - transaction.transactionStartTimeMs, 0),
        timeoutMs: transaction.transactionTimeoutMs,
        partitions: excerpt(names, MAX_PARTITIONS),
      };
    });
  const unread = coordinators.unread();
  return {
    oldest,
    coverage: {
      scope: `${count(total, 'open transaction')}${unread.length > 0 ? ' found' : ''}${total > 1 ? ', oldest first' : ''}.`,
      ageMs: coordinators.ageMs,
      unread,
      cut: total > oldest.length ? [`Only the oldest ${oldest.length} are listed.`] : [],
    },
  };
}
