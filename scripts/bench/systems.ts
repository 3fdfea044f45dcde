import { startCluster, type ClusterOptions } from '@odradek/cluster';
import { tlsFile } from '../../test/support/tls-fixtures.ts';
import { CURRENT_KAFKA, type KafkaVersion, ZOOKEEPER_KAFKA } from '../kafka/classpath.ts';
import { KafkaCluster } from '../kafka/cluster.ts';
import { freePortRange, LOOPBACK } from '../kafka/ports.ts';
import { goDriver } from './clients/go-driver.ts';
import type { BenchCluster } from './cluster.ts';
import { startKfake } from './kfake.ts';

/**
 * Does the work that is not timed, and returns the function that starts three brokers. A cluster that outlasts a
 * round is given an address for each broker to serve TLS on, and gets `LASTING_PROPERTIES`.
 */
type Prepare = (tlsAddresses?: readonly string[]) => Promise<() => Promise<BenchCluster>>;

/** Odradek's default. */
const EQUAL_SESSION_TIMEOUT_MS = 6000;

/** On both sides. Leaders stay where a scenario puts them. */
const SHARED_PROPERTIES = {
  'min.insync.replicas': 2,
  'offsets.topic.num.partitions': 6,
  'transaction.state.log.num.partitions': 6,
  'share.coordinator.state.topic.num.partitions': 6,
  'group.initial.rebalance.delay.ms': 0,
  'auto.leader.rebalance.enable': false,
  'log.segment.delete.delay.ms': 100,
};

/**
 * Kafka's coordinator changes a transaction one step at a time, and a leader that is turned away sleeps for 20 ms.
 * A transaction over three leaders meets that about three times, so at the default its rate measures only the sleep.
 */
const KAFKA_PROPERTIES = { 'add.partitions.to.txn.retry.backoff.ms': 1 };

/** The broker's own defaults, which `startCluster` shortens for tests. */
const UNSHORTENED_TIMERS = {
  'replica.lag.time.max.ms': 30_000,
  'group.consumer.heartbeat.interval.ms': 500,
  'group.consumer.assignment.interval.ms': 1000,
};

/** A second listener lets TLS be measured on brokers that are warm already. Compaction starts when it is due. */
const LASTING_PROPERTIES = {
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT',
  'ssl.keystore.type': 'PKCS12',
  'ssl.keystore.location': tlsFile('keytool.p12'),
  'ssl.keystore.password': 'store-secret',
  'log.cleaner.backoff.ms': 200,
};

export async function freeAddresses(): Promise<string[]> {
  const firstPort = await freePortRange(3);
  return [0, 1, 2].map((index) => `${LOOPBACK}:${firstPort + index}`);
}

function odradek(options: ClusterOptions): Prepare {
  return async (tlsAddresses) => {
    const overrides = {
      ...SHARED_PROPERTIES,
      ...UNSHORTENED_TIMERS,
      ...(tlsAddresses && LASTING_PROPERTIES),
    };
    const addresses = await freeAddresses();
    const brokers = tlsAddresses?.map((tlsAddress, index) => ({
      overrides: { listeners: `PLAINTEXT://${addresses[index] ?? ''},SSL://${tlsAddress}` },
    }));
    return () => startCluster({ overrides, brokers, timeoutMs: 240_000, ...options });
  };
}

const kfake: Prepare = async () => {
  const driver = await goDriver();
  return () => startKfake(driver);
};

function kafka(version: KafkaVersion, properties: Record<string, number> = {}): Prepare {
  return async (tlsAddresses) => {
    const cluster = await KafkaCluster.prepare({
      version,
      jvm: 'stock',
      properties: {
        ...SHARED_PROPERTIES,
        ...KAFKA_PROPERTIES,
        ...(tlsAddresses && LASTING_PROPERTIES),
        ...properties,
      },
      moreListeners: (id) => tlsAddresses?.slice(id - 1, id).map((address) => `SSL://${address}`) ?? [],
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

/** Kafka goes first, so that its compilers can finish while Odradek warms up. */
export const SYSTEMS = {
  'kafka-4': kafka(CURRENT_KAFKA),
  odradek: odradek({ zookeeper: 'local' }),
  'kafka-3.9': kafka(ZOOKEEPER_KAFKA),
  'odradek-embedded': odradek({ zookeeper: 'embedded' }),
  kfake,
  'odradek-timeout': odradek({ zookeeper: 'local', failoverMode: 'session-timeout' }),
  'kafka-4-6s': kafka(CURRENT_KAFKA, { 'broker.session.timeout.ms': EQUAL_SESSION_TIMEOUT_MS }),
  'kafka-3.9-6s': kafka(ZOOKEEPER_KAFKA, { 'zookeeper.session.timeout.ms': EQUAL_SESSION_TIMEOUT_MS }),
} satisfies Record<string, Prepare>;

export type SystemName = keyof typeof SYSTEMS;

export function isOdradek(system: SystemName): boolean {
  return system.startsWith('odradek');
}

export const KAFKA_AT_DEFAULTS: readonly SystemName[] = ['kafka-4', 'kafka-3.9'];
export const AT_DEFAULTS: readonly SystemName[] = ['odradek', 'kafka-4'];
export const OLDER_KAFKA: readonly SystemName[] = ['kafka-3.9'];
/** All of these wait for a session timeout of 6 s before they take a broker for dead. */
export const AT_EQUAL_TIMEOUTS: readonly SystemName[] = ['odradek-timeout', 'kafka-4-6s', 'kafka-3.9-6s'];
