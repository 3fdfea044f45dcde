import type { LogManager } from '@odradek/storage';
import type { ReplicationContext } from './context.ts';
import type { HostedReplicas } from './hosted-replicas.ts';
import type { Leadership } from './partition/leadership.ts';

/** Under the names that Prometheus's JMX exporter gives to Kafka's. The fetcher managers add their own. */
export function registerReplicaMetrics(
  { platform: { metrics }, counters }: ReplicationContext,
  replicas: HostedReplicas,
  logManager: LogManager,
): void {
  const gauge = (name: string, help: string, read: () => number): void =>
    metrics.gauge({ name: `kafka_server_replicamanager_${name}`, help }, read);
  const leaders = (matches: (leadership: Leadership) => boolean) => (): number =>
    replicas.partitions().filter(({ leadership }) => leadership && matches(leadership)).length;

  gauge('partitioncount', 'Replicas online on this broker', () => replicas.partitions().length);
  gauge(
    'leadercount',
    'Partitions led by this broker',
    leaders(() => true),
  );
  gauge(
    'underminisrpartitioncount',
    'Led partitions below min.insync.replicas',
    leaders(({ isr, minIsr }) => isr.length < minIsr),
  );
  gauge(
    'atminisrpartitioncount',
    'Led partitions at min.insync.replicas',
    leaders(({ isr, minIsr }) => isr.length === minIsr),
  );
  gauge('offlinereplicacount', 'Replicas in failed log directories', () => replicas.report().offline.length);
  metrics.gauge(
    { name: 'odradek_log_damagedreplicas', help: 'Replicas on this broker that await repair' },
    () => replicas.damaged().length,
  );
  metrics.gauge(
    {
      name: 'odradek_log_damagedoffsets',
      help: 'Offsets in each damaged range of a replica on this broker',
      labelNames: ['topic', 'partition', 'range'],
    },
    () =>
      replicas.damaged().flatMap(({ topic, partition, log }) =>
        log.damagedRanges.map(({ startOffset, endOffset }) => ({
          labels: { topic, partition: String(partition), range: `${startOffset}-${endOffset - 1}` },
          value: endOffset - startOffset,
        })),
      ),
  );
  gauge(
    'reassigningpartitions',
    'Led partitions that are being reassigned',
    () =>
      replicas
        .partitions()
        .filter(
          ({ leadership, state }) =>
            leadership && state.addingReplicas.length + state.removingReplicas.length > 0,
        ).length,
  );
  gauge(
    'underreplicatedpartitions',
    'Led partitions with a replica out of the ISR',
    () =>
      replicas
        .partitions()
        .filter(
          ({ leadership, state }) =>
            leadership && leadership.isr.length < state.replicas.length - state.addingReplicas.length,
        ).length,
  );
  metrics.gauge(
    { name: 'kafka_log_logmanager_offlinelogdirectorycount', help: 'Log directories that have failed' },
    () => logManager.describeDirectories().filter(({ online }) => !online).length,
  );

  for (const [name, help, total] of [
    ['replicamanager_isrshrinks', 'Times that this broker shrank an ISR', 'isrShrinks'],
    ['replicamanager_isrexpands', 'Times that this broker expanded an ISR', 'isrExpands'],
    ['brokertopicmetrics_replicationbytesin', 'Bytes fetched from leaders', 'replicationBytesIn'],
    ['brokertopicmetrics_replicationbytesout', 'Bytes sent to followers', 'replicationBytesOut'],
  ] as const) {
    metrics.counter({ name: `kafka_server_${name}_total`, help }, () => counters[total]);
  }
  metrics.counter(
    { name: 'odradek_log_repairs_total', help: 'Damaged replicas that a new copy has replaced' },
    () => counters.repairs,
  );
  for (const [help, total] of [
    ['Bytes appended as leader', 'bytesIn'],
    ['Bytes sent to consumers', 'bytesOut'],
    ['Records appended as leader', 'messagesIn'],
  ] as const) {
    const name = `kafka_server_brokertopicmetrics_${total.toLowerCase()}_total`;
    metrics.counter({ name, help, labelNames: ['topic'] }, () =>
      replicas.topics().map((topic) => ({ labels: { topic: topic.name }, value: topic[total] })),
    );
  }
}
