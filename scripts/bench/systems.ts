import { startCluster, type ClusterOptions } from '@odradek/cluster';
import { CURRENT_KAFKA, type KafkaVersion, ZOOKEEPER_KAFKA } from '../kafka/classpath.ts';
import { KafkaCluster } from '../kafka/cluster.ts';

export interface BenchBroker {
  readonly id: number;
  readonly address: string;
  readonly pid: number | undefined;
  start(): Promise<void>;
  kill(): Promise<void>;
  stop(): Promise<void>;
}

export interface BenchCluster {
  readonly brokers: readonly BenchBroker[];
  /** Only where Metadata responses do not name the controller. */
  readonly quorumLeaderId?: () => Promise<number>;
  close(): Promise<void>;
}

/** Does the work that is not timed, and returns the function that starts three brokers. */
type Prepare = () => Promise<() => Promise<BenchCluster>>;

/** Odradek's default. */
const EQUAL_SESSION_TIMEOUT_MS = 6000;

/** On both sides; everything else is at each system's default. Leaders stay where a scenario puts them. */
const SHARED_PROPERTIES = {
  'min.insync.replicas': 2,
  'offsets.topic.num.partitions': 6,
  'group.initial.rebalance.delay.ms': 0,
  'auto.leader.rebalance.enable': false,
  'log.segment.delete.delay.ms': 100,
};

/** The broker's own defaults, which `startCluster` shortens for tests. */
const UNSHORTENED_TIMERS = {
  'replica.lag.time.max.ms': 30_000,
  'group.consumer.heartbeat.interval.ms': 500,
  'group.consumer.assignment.interval.ms': 1000,
};

function odradek(options: ClusterOptions): Prepare {
  const overrides = { ...SHARED_PROPERTIES, ...UNSHORTENED_TIMERS };
  return () => Promise.resolve(() => startCluster({ overrides, timeoutMs: 240_000, ...options }));
}

function kafka(version: KafkaVersion, properties: Record<string, number> = {}): Prepare {
  return async () => {
    const cluster = await KafkaCluster.prepare({
      version,
      jvm: 'stock',
      properties: { ...SHARED_PROPERTIES, ...properties },
    });
    return async () => {
      await cluster.start();
      return {
        brokers: cluster.brokers,
        quorumLeaderId: cluster.usesZooKeeper ? undefined : () => cluster.quorumLeaderId(),
        close: () => cluster.close(),
      };
    };
  };
}

/** Kafka goes first, since the latency scenario takes its rate from the first. */
export const SYSTEMS = {
  'kafka-4': kafka(CURRENT_KAFKA),
  odradek: odradek({ zookeeper: 'local' }),
  'kafka-3.9': kafka(ZOOKEEPER_KAFKA),
  'odradek-embedded': odradek({ zookeeper: 'embedded' }),
  'odradek-timeout': odradek({ zookeeper: 'local', failoverMode: 'session-timeout' }),
  'kafka-4-6s': kafka(CURRENT_KAFKA, { 'broker.session.timeout.ms': EQUAL_SESSION_TIMEOUT_MS }),
  'kafka-3.9-6s': kafka(ZOOKEEPER_KAFKA, { 'zookeeper.session.timeout.ms': EQUAL_SESSION_TIMEOUT_MS }),
} satisfies Record<string, Prepare>;

export type SystemName = keyof typeof SYSTEMS;

export const KAFKA_AT_DEFAULTS: readonly SystemName[] = ['kafka-4', 'kafka-3.9'];
export const AT_DEFAULTS: readonly SystemName[] = ['odradek', 'kafka-4'];
export const OLDER_KAFKA: readonly SystemName[] = ['kafka-3.9'];
/** All of these wait for a session timeout of 6 s before they take a broker for dead. */
export const AT_EQUAL_TIMEOUTS: readonly SystemName[] = ['odradek-timeout', 'kafka-4-6s', 'kafka-3.9-6s'];
