import type { Metrics } from '@odradek/platform';
import type { ControllerStatus } from '../active/controller-status.ts';
import type { ServingLease } from '../leases/serving-lease.ts';
import type { ControlEvent } from '../local-broker.ts';
import type { ControlStatus } from './thread-messages.ts';

const ELECTION_BUCKETS_MS = [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000];

/** As in Kafka, they read 0 on every broker but the controller. */
const GAUGES: readonly [name: string, field: keyof ControllerStatus, help: string][] = [
  ['kafkacontroller_activebrokercount', 'brokerCount', 'Live brokers'],
  ['kafkacontroller_globaltopiccount', 'topicCount', 'Topics in the cluster'],
  ['kafkacontroller_globalpartitioncount', 'partitionCount', 'Partitions in the cluster'],
  ['kafkacontroller_offlinepartitionscount', 'offlinePartitionCount', 'Partitions with no leader'],
  [
    'kafkacontroller_preferredreplicaimbalancecount',
    'preferredReplicaImbalanceCount',
    'Partitions that their preferred replica does not lead',
  ],
  ['controllereventmanager_eventqueuesize', 'eventQueueSize', 'Events that wait for the controller'],
];

/** Registers them under the names that Kafka's JMX exporter gives. Returns the function that counts events. */
export function registerControlMetrics(
  metrics: Metrics,
  status: () => ControlStatus,
  servingLease: ServingLease,
): (event: ControlEvent) => void {
  const counts = {
    'session-expired': 0,
    eviction: 0,
    'warm-takeover': 0,
    'cold-takeover': 0,
    'unclean-elections': 0,
  };
  metrics.gauge(
    { name: 'kafka_controller_kafkacontroller_activecontrollercount', help: '1 on the controller, else 0' },
    () => (status().controller ? 1 : 0),
  );
  for (const [name, field, help] of GAUGES) {
    metrics.gauge({ name: `kafka_controller_${name}`, help }, () => status().controller?.[field] ?? 0);
  }
  metrics.counter(
    {
      name: 'kafka_controller_controllerstats_uncleanleaderelections_total',
      help: 'Leaders elected that may lack committed records',
    },
    () => counts['unclean-elections'],
  );
  metrics.counter(
    { name: 'kafka_server_sessionexpirelistener_zookeeperexpires_total', help: 'ZooKeeper sessions lost' },
    () => counts['session-expired'],
  );
  metrics.gauge(
    {
      name: 'odradek_zookeeper_session_live',
      help: '1 while the ZooKeeper session cannot have expired, else 0',
    },
    () => (servingLease.hasSession ? 1 : 0),
  );
  metrics.counter(
    {
      name: 'odradek_controller_evictions_total',
      help: 'Registrations of crashed brokers that this one removed',
    },
    () => counts.eviction,
  );
  metrics.counter(
    {
      name: 'odradek_controller_takeovers_total',
      help: 'Times this broker became the controller, from its own image (warm) or from ZooKeeper (cold)',
      labelNames: ['kind'],
    },
    () =>
      (['warm', 'cold'] as const).map((kind) => ({ labels: { kind }, value: counts[`${kind}-takeover`] })),
  );
  const electionTimes = metrics.histogram(
    {
      name: 'kafka_controller_controllerstats_leaderelectionrateandtimems',
      help: 'Milliseconds from noticing that brokers are gone to having stored the new leaders',
    },
    ELECTION_BUCKETS_MS,
  );

  return (event) => {
    if (event.type === 'leader-election') electionTimes({}).observe(event.durationMs);
    else counts[event.type] += 'count' in event ? event.count : 1;
  };
}
