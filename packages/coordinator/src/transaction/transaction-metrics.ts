import type { Clock, Metrics } from '@odradek/platform';
import { isOpen, type Transaction, TRANSACTION_STATES } from './transaction.ts';

const PREFIX = 'kafka_coordinator_transaction';

export interface TransactionCounts {
  committed: number;
  committedInVersion2: number;
  aborted: number;
  timedOut: number;
}

export interface TransactionMetricSources {
  readonly clock: Clock;
  readonly transactions: () => readonly Transaction[];
  readonly pendingMarkerCount: () => number;
  readonly lateRequestCount: () => number;
  readonly counts: Readonly<TransactionCounts>;
}

export function registerTransactionMetrics(metrics: Metrics, sources: TransactionMetricSources): void {
  const { clock, transactions, pendingMarkerCount, lateRequestCount, counts } = sources;
  const open = (): Transaction[] => transactions().filter(isOpen);
  metrics.gauge(
    { name: `${PREFIX}_ids`, help: 'Transactional ids coordinated here', labelNames: ['state'] },
    () => {
      const states = transactions().map(({ state }) => state);
      return TRANSACTION_STATES.map((state) => ({
        labels: { state },
        value: states.filter((each) => each === state).length,
      }));
    },
  );
  metrics.gauge(
    { name: `${PREFIX}_open`, help: 'Transactions that are ongoing or await markers' },
    () => open().length,
  );
  metrics.gauge({ name: `${PREFIX}_oldest_open_ms`, help: 'The age of the oldest open transaction' }, () =>
    open().reduce(
      (oldestMs, { startTimestampMs }) => Math.max(oldestMs, clock.nowMs() - startTimestampMs),
      0,
    ),
  );
  metrics.gauge(
    { name: `${PREFIX}_pending_markers`, help: 'Markers that their partitions have yet to commit' },
    pendingMarkerCount,
  );
  metrics.counter(
    {
      name: `${PREFIX}_completed_total`,
      help: 'Transactions that have all their markers',
      labelNames: ['result'],
    },
    () => [
      { labels: { result: 'commit' }, value: counts.committed },
      { labels: { result: 'abort' }, value: counts.aborted },
    ],
  );
  metrics.counter(
    { name: `${PREFIX}_timeouts_total`, help: 'Transactions aborted for passing their timeout' },
    () => counts.timedOut,
  );
  metrics.counter(
    {
      name: `${PREFIX}_commits_total`,
      help: 'Committed transactions, by the version of the protocol that their producers speak',
      labelNames: ['version'],
    },
    () => [
      { labels: { version: '1' }, value: counts.committed - counts.committedInVersion2 },
      { labels: { version: '2' }, value: counts.committedInVersion2 },
    ],
  );
  metrics.counter(
    {
      name: `${PREFIX}_late_requests_total`,
      help: 'Requests refused because their producer had replaced the connection',
    },
    lateRequestCount,
  );
}
