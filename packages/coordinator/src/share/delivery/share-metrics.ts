import type { Metrics } from '@odradek/platform';
import { AcknowledgeType } from '@odradek/protocol';
import { sizeOf } from '../ranges.ts';
import type { InFlight } from './in-flight.ts';

export interface ShareCounts {
  /** Records, by the type of their acknowledgement. */
  readonly acknowledged: number[];
  expiredLocks: number;
  stateWrites: number;
}

interface Sources {
  readonly counts: ShareCounts;
  readonly sessionCount: () => number;
  readonly inFlight: () => readonly InFlight[];
}

export function registerShareMetrics(metrics: Metrics, { counts, sessionCount, inFlight }: Sources): void {
  metrics.gauge(
    { name: 'kafka_server_sharesessioncache_sharesessionscount', help: 'Open share sessions' },
    sessionCount,
  );
  metrics.gauge(
    { name: 'odradek_share_partitions', help: 'Share partitions that this broker leads and has loaded' },
    () => inFlight().length,
  );
  metrics.gauge(
    { name: 'odradek_share_acquired_records', help: 'Records that members of share groups hold' },
    () =>
      inFlight()
        .flatMap(({ batches }) => batches)
        .reduce((sum, batch) => sum + (batch.lock ? sizeOf(batch) : 0), 0),
  );
  metrics.counter(
    {
      name: 'kafka_server_sharegroupmetrics_recordacknowledgements_total',
      help: 'Records that members of share groups have acknowledged',
      labelNames: ['ackType'],
    },
    () =>
      Object.entries(AcknowledgeType).map(([name, type]) => ({
        labels: { ackType: name.charAt(0) + name.slice(1).toLowerCase() },
        value: counts.acknowledged[type] ?? 0,
      })),
  );
  metrics.counter(
    {
      name: 'odradek_share_expired_locks_total',
      help: 'Records whose lock ran out before an acknowledgement',
    },
    () => counts.expiredLocks,
  );
  metrics.counter(
    { name: 'odradek_share_state_writes_total', help: "Writes of a share partition's state by its leader" },
    () => counts.stateWrites,
  );
}
