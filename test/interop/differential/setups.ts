import { CURRENT_KAFKA, type KafkaVersion, ZOOKEEPER_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { startKafkaCluster } from '../../../scripts/kafka/cluster.ts';
import { startTestCluster } from '../../support/cluster.ts';
import * as openScripts from './scripts/index.ts';
import * as securedScripts from './scripts/secured/index.ts';
import { PASSWORDS, type Script, type TargetBroker, type User } from './session.ts';

export const RELEASES = [CURRENT_KAFKA, ZOOKEEPER_KAFKA] as const;

export interface Target {
  readonly brokers: readonly TargetBroker[];
  close(): Promise<void>;
}

/** A kind of cluster, in both systems, and the scripts that run on it. */
export interface Setup {
  readonly scripts: Record<string, Script>;
  readonly user?: User;
  startOdradek(): Promise<Target>;
  startKafka(version: KafkaVersion): Promise<Target>;
}

const propertiesFor = (brokers: number) => ({
  'num.partitions': 1,
  'default.replication.factor': brokers,
  'min.insync.replicas': 1,
  'offsets.topic.num.partitions': 1,
  'offsets.topic.replication.factor': brokers,
  'transaction.state.log.num.partitions': 1,
  'transaction.state.log.replication.factor': brokers,
  'transaction.state.log.min.isr': 1,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 200,
  'group.initial.rebalance.delay.ms': 0,
  'auto.leader.rebalance.enable': false,
});

/** Two brokers are enough for a follower, and for a broker that is not the coordinator. */
const SHAPE = { brokers: 2, logDirectories: 2 };

const open: Setup = {
  scripts: openScripts,
  startOdradek: () => startTestCluster({ ...SHAPE, overrides: propertiesFor(2), zookeeper: 'embedded' }),
  startKafka: (version) => startKafkaCluster({ ...SHAPE, version, properties: propertiesFor(2) }),
};

const AUTHORIZERS = {
  [CURRENT_KAFKA]: 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  [ZOOKEEPER_KAFKA]: 'kafka.security.authorizer.AclAuthorizer',
};

/** KRaft's brokers reach their controller as the anonymous user. */
const authorizing = (version: KafkaVersion) => ({
  ...propertiesFor(1),
  'authorizer.class.name': AUTHORIZERS[version],
  'super.users': 'User:admin;User:ANONYMOUS',
});

const PLAIN_LOGIN = [
  'org.apache.kafka.common.security.plain.PlainLoginModule required',
  `username="admin" password="${PASSWORDS.admin}"`,
  ...Object.entries(PASSWORDS).map(([user, password]) => `user_${user}="${password}"`),
].join(' ');
const SCRAM_LOGIN = 'org.apache.kafka.common.security.scram.ScramLoginModule required';

const KAFKA_SASL = {
  'listener.security.protocol.map': 'PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT',
  'inter.broker.listener.name': 'PLAINTEXT',
  'sasl.mechanism.inter.broker.protocol': 'PLAIN',
  'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
  'listener.name.plaintext.plain.sasl.jaas.config': `${PLAIN_LOGIN};`,
  'listener.name.plaintext.scram-sha-256.sasl.jaas.config': `${SCRAM_LOGIN};`,
  'listener.name.plaintext.scram-sha-512.sasl.jaas.config': `${SCRAM_LOGIN};`,
};

/** One broker, with SASL and an authorizer. */
const secured: Setup = {
  scripts: securedScripts,
  user: 'admin',
  startOdradek: () =>
    startTestCluster({
      brokers: 1,
      sasl: { users: PASSWORDS },
      overrides: authorizing(ZOOKEEPER_KAFKA),
      zookeeper: 'embedded',
    }),
  startKafka: (version) =>
    startKafkaCluster({ brokers: 1, version, properties: { ...authorizing(version), ...KAFKA_SASL } }),
};

export const SETUPS = [open, secured];
