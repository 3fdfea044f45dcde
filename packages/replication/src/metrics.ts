import type { LogManager } from '@odradek/storage';
import type { ReplicationContext } from './context.ts';
import type { HostedReplicas } from './hosted-replicas.ts';
import type { Leadership } from './partition/leadership.ts';
import type { Partition } from './partition/partition.ts';

/** Kafka's allowance for a coordinator to end a transaction that has timed out. */
const LATE_AFTER_TIMEOUT_MS = 5 * 60_000;

/** Under the names that Prometheus's JMX exporter gives to Kafka's. The fetcher managers add their own. */
export function registerReplicaMetrics(
  context: ReplicationContext,
  replicas: HostedReplicas,
  logManager: LogManager,
): void {
  const { counters } = context;
  const { metrics, clock } = context.platform;
  const gauge = (name: string, help: string, read: () => number): void =>
    metrics.gauge({ name: `kafka_server_replicamanager_${name}`, help }, read);
  const countLed = (name: string, help: string, matches: (led: Leadership, at: Partition) => boolean): void =>
    gauge(name, help, () => {
      return replicas.partitions().filter((each) => each.leadership && matches(each.leadership, each)).length;
    });

  gauge('partitioncount', 'Replicas online on this broker', () => replicas.partitions().length);
  gauge('offlinereplicacount', 'Replicas in failed log directories', () => replicas.report().offline.length);
  gauge('produceridcount', 'Producers remembered, summed over replicas', () =>
    replicas.partitions().reduce((sum, { log }) => sum + log.producerCount, 0),
  );
  countLed('leadercount', 'Partitions led by this broker', () => true);
  countLed(
    'underminisrpartitioncount',
    'Led partitions below min.insync.replicas',
    ({ isr, minIsr }) => isr.length < minIsr,
  );
  countLed(
    'atminisrpartitioncount',
    'Led partitions at min.insync.replicas',
    ({ isr, minIsr }) => isr.length === minIsr,
  );
  countLed(
    'reassigningpartitions',
    'Led partitions that are being reassigned',
    (_, { state }) => state.addingReplicas.length + state.removingReplicas.length > 0,
  );
  countLed(
    'underreplicatedpartitions',
    'Led partitions with a replica out of the ISR',
    ({ isr }, { state }) => isr.length < state.replicas.length - state.addingReplicas.length,
  );
  countLed(
    'partitionswithlatetransactionscount',
    'Led partitions with a transaction open for longer than any may be',
    ({ log }) =>
      clock.nowMs() - log.oldestTransactionSeenMs >
      context.settings.transactionMaxTimeoutMs + LATE_AFTER_TIMEOUT_MS,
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
  for (const [name, help, total] of [
    ['kafka_server_brokertopicmetrics_bytesin_total', 'Bytes appended as leader', 'bytesIn'],
    ['kafka_server_brokertopicmetrics_bytesout_total', 'Bytes sent to consumers', 'bytesOut'],
    ['kafka_server_brokertopicmetrics_messagesin_total', 'Records appended as leader', 'messagesIn'],
    ['odradek_fetch_follower_bytesout_total', 'Bytes sent to consumers as a follower', 'followerBytesOut'],
    ['odradek_fetch_redirects_total', 'Times that a consumer was sent to a follower', 'readRedirects'],
  ] as const) {
    metrics.counter({ name, help, labelNames: ['topic'] }, () =>
      replicas.topics().map((topic) => ({ labels: { topic: topic.name }, value: topic[total] })),
    );
  }
}
