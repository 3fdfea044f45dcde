import { partitionName } from '@odradek/client';
import { nowMs } from '@odradek/observer';
import type { OpenTransactionsView } from '../query-messages.ts';
import type { ClusterObserver } from './cluster-observer.ts';

const MAX_TRANSACTIONS = 200;
const MAX_PARTITIONS = 10;

/** From the coordinators' /state, as last read. */
export function openTransactions(observer: Pick<ClusterObserver, 'brokers'>): OpenTransactionsView {
  const coordinators = observer.brokers
    .filter(({ status }) => status === 'running')
    .flatMap(({ detail, registration }) =>
      detail?.transactions ? { ...detail.transactions, id: registration.id } : [],
    );
  const oldest = coordinators
    .flatMap(({ id, open }) => open.map((transaction) => ({ ...transaction, coordinatorId: id })))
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
        partitionCount: names.length,
        partitions: names.slice(0, MAX_PARTITIONS),
      };
    });
  return { openCount: coordinators.reduce((sum, { openCount }) => sum + openCount, 0), oldest };
}
