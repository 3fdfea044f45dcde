import { DescribeLogDirsApi, MetadataApi } from '@odradek/protocol';
import { ZOOKEEPER_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { startKafkaCluster } from '../../../scripts/kafka/cluster.ts';
import { startTestCluster } from '../../support/cluster.ts';
import { startIdentityProvider } from '../../support/identity-provider.ts';
import { Kafka3Session } from './kafka3-session.ts';
import * as kafka3Scripts from './scripts/dropped-versions.ts';
import * as openScripts from './scripts/index.ts';
import * as securedScripts from './scripts/secured/index.ts';
import { PASSWORDS, type Script, Session, SIGNING_KEY, type TargetBroker, type User } from './session.ts';

/** The address of a Kafka like the one that `open` starts, which spares starting it for each run. */
const RUNNING_KAFKA = process.env.ODRADEK_TEST_KAFKA;

export interface Target {
  readonly brokers: readonly TargetBroker[];
  close(): Promise<void>;
}

/** A kind of cluster, in both systems, and the scripts that run on it. */
export interface Setup {
  readonly scripts: Record<string, Script>;
  readonly user?: User;
  /** For names, where Kafka has been used before. */
  readonly prefix?: string;
  readonly sessionClass?: typeof Session;
  startOdradek(): Promise<Target>;
  startKafka(): Promise<Target>;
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
  'share.coordinator.state.topic.num.partitions': 1,
  'share.coordinator.state.topic.replication.factor': brokers,
  'share.coordinator.state.topic.min.isr': 1,
  'group.share.min.record.lock.duration.ms': 15_000,
  'group.initial.rebalance.delay.ms': 0,
  // Kafka's defaults, which are not Odradek's.
  ...Object.fromEntries(
    ['consumer', 'share', 'streams'].flatMap((type) => [
      [`group.${type}.heartbeat.interval.ms`, 5000],
      [`group.${type}.min.heartbeat.interval.ms`, 5000],
      [`group.${type}.min.session.timeout.ms`, 45_000],
      [`group.${type}.assignment.interval.ms`, 1000],
    ]),
  ),
  'group.streams.initial.rebalance.delay.ms': 3000,
  'auto.leader.rebalance.enable': false,
});

/** Two brokers are enough for a follower, and for a broker that is not the coordinator. */
const SHAPE = { brokers: 2, logDirectories: 2 };

async function attach(address: string): Promise<Target> {
  const sessionAt = (at: string) => new Session([{ id: 1, address: at, logDirectories: [] }]);
  const metadata = await sessionAt(address).send(MetadataApi, { topics: [] });
  const brokers: TargetBroker[] = [];
  for (const { nodeId, host, port } of metadata.brokers) {
    const { results } = await sessionAt(`${host}:${port}`).send(DescribeLogDirsApi, { topics: [] });
    const logDirectories = results.map(({ logDir }) => logDir).sort();
    brokers[nodeId - 1] = { id: nodeId, address: `${host}:${port}`, logDirectories };
  }
  return { brokers, close: async () => undefined };
}

const open: Setup = {
  scripts: openScripts,
  prefix: RUNNING_KAFKA && `run${Date.now().toString(36)}-`,
  startOdradek: () => startTestCluster({ ...SHAPE, overrides: propertiesFor(2), zookeeper: 'embedded' }),
  startKafka: () =>
    RUNNING_KAFKA ? attach(RUNNING_KAFKA) : startKafkaCluster({ ...SHAPE, properties: propertiesFor(2) }),
};

/** KRaft's brokers reach their controller as the anonymous user. */
const AUTHORIZING = {
  ...propertiesFor(1),
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:admin;User:ANONYMOUS',
};

const PLAIN_LOGIN = [
  'org.apache.kafka.common.security.plain.PlainLoginModule required',
  `username="admin" password="${PASSWORDS.admin}"`,
  ...Object.entries(PASSWORDS).map(([user, password]) => `user_${user}="${password}"`),
].join(' ');
const SCRAM_LOGIN = 'org.apache.kafka.common.security.scram.ScramLoginModule required';

const OAUTH = 'org.apache.kafka.common.security.oauthbearer';
const { oauth } = await startIdentityProvider([SIGNING_KEY]);

const KAFKA_SASL = {
  'listener.security.protocol.map': 'PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT',
  'inter.broker.listener.name': 'PLAINTEXT',
  'sasl.mechanism.inter.broker.protocol': 'PLAIN',
  'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
  'listener.name.plaintext.plain.sasl.jaas.config': `${PLAIN_LOGIN};`,
  'listener.name.plaintext.scram-sha-256.sasl.jaas.config': `${SCRAM_LOGIN};`,
  'listener.name.plaintext.scram-sha-512.sasl.jaas.config': `${SCRAM_LOGIN};`,
  'listener.name.plaintext.oauthbearer.sasl.jaas.config': `${OAUTH}.OAuthBearerLoginModule required;`,
  'listener.name.plaintext.oauthbearer.sasl.server.callback.handler.class': `${OAUTH}.OAuthBearerValidatorCallbackHandler`,
  'sasl.oauthbearer.jwks.endpoint.url': oauth.jwksUrl,
  'sasl.oauthbearer.expected.issuer': oauth.issuer,
  'sasl.oauthbearer.expected.audience': oauth.audience,
};

/** One broker, with SASL and an authorizer. */
const secured: Setup = {
  scripts: securedScripts,
  user: 'admin',
  startOdradek: () =>
    startTestCluster({
      brokers: 1,
      sasl: { users: PASSWORDS, oauth },
      overrides: AUTHORIZING,
      zookeeper: 'embedded',
    }),
  startKafka: () =>
    startKafkaCluster({
      brokers: 1,
      properties: { ...AUTHORIZING, ...KAFKA_SASL },
      jvmFlags: [`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${oauth.jwksUrl}`],
    }),
};

const UNDER_ZOOKEEPER = {
  ...AUTHORIZING,
  'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
};

/** One broker of Kafka 3.9, for the versions that Kafka 4 has dropped. */
const kafka3: Setup = {
  scripts: kafka3Scripts,
  sessionClass: Kafka3Session,
  startOdradek: () =>
    startTestCluster({ brokers: 1, logDirectories: 2, overrides: UNDER_ZOOKEEPER, zookeeper: 'embedded' }),
  startKafka: () =>
    startKafkaCluster({
      version: ZOOKEEPER_KAFKA,
      brokers: 1,
      logDirectories: 2,
      properties: UNDER_ZOOKEEPER,
    }),
};

export const SETUPS = [open, secured, kafka3];
