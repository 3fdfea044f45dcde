import type { ReplicationContext } from './context.ts';
import type { HostedReplicas } from './hosted-replicas.ts';

/** Kafka's allowance for a coordinator to end a transaction that has timed out. */
const LATE_AFTER_TIMEOUT_MS = 5 * 60_000;

/** What shows a transaction that hangs. Partitions are visited when the metrics are read, and only then. */
export function registerTransactionMetrics(context: ReplicationContext, replicas: HostedReplicas): void {
  const { metrics, clock } = context.platform;
  metrics.gauge(
    {
      name: 'kafka_server_replicamanager_produceridcount',
      help: 'Producers remembered, summed over replicas',
    },
    () => replicas.partitions().reduce((sum, { log }) => sum + log.producerCount, 0),
  );
  metrics.gauge(
    {
      name: 'kafka_server_replicamanager_partitionswithlatetransactionscount',
      help: 'Led partitions with a transaction open for longer than any may be',
    },
    () => {
      const cutoffMs = clock.nowMs() - context.settings.transactionMaxTimeoutMs - LATE_AFTER_TIMEOUT_MS;
      return replicas
        .partitions()
        .filter(({ leadership, log }) => leadership && log.oldestTransactionSeenMs < cutoffMs).length;
    },
  );
  metrics.gauge(
    {
      name: 'kafka_cluster_partition_laststableoffsetlag',
      help: 'Offsets between the last stable offset and the high watermark, for led partitions that have any',
      labelNames: ['topic', 'partition'],
    },
    () =>
      replicas.partitions().flatMap(({ leadership, topic, partition, log }) => {
        const value = log.highWatermark - log.lastStableOffset;
        return leadership && value > 0 ? [{ labels: { topic, partition: String(partition) }, value }] : [];
      }),
  );
}
