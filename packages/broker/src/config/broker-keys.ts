import { EPOCH_GROUP_KEYS } from './group-keys.ts';
import { INERT_KEYS } from './inert-keys.ts';
import { dynamic, fixed, type KeyDefinition } from './key-definition.ts';
import { LISTENER_SECURITY_KEYS } from './security-keys.ts';
import { SHARE_DELIVERY_KEYS } from './share-delivery-keys.ts';
import {
  boolean,
  double,
  gzipLevel,
  int,
  listOf,
  long,
  LONG_MAX,
  oneOf,
  password,
  port,
  ratio,
  short,
  string,
} from './value-types.ts';

const IDENTITY_KEYS = {
  'broker.id': fixed(
    int(0),
    undefined,
    'Unique in the cluster. Not set, or -1: [generated and kept](operations.md#broker-ids).',
  ),
  'broker.id.generation.enable': fixed(boolean, 'true', 'Without it, `broker.id` is required.'),
  'reserved.broker.max.id': fixed(int(0), '1000', 'Generated ids are above it.'),
  'node.id': fixed(int(0), undefined, 'Another name for `broker.id`.'),
  'cluster.id': fixed(
    string,
    undefined,
    'With [KRaft settings](kraft.md): the id that the cluster must have.',
  ),
  'broker.rack': fixed(string, undefined, 'Replicas of a partition are spread over racks.'),
  'zookeeper.connect': fixed(
    string,
    undefined,
    '`host:port,host:port/chroot`; the chroot is created. Required without [KRaft settings](kraft.md).',
  ),
  'zookeeper.session.timeout.ms': fixed(
    int(1),
    '6000',
    'How long a silent broker stays registered. Kafka: 18000.',
  ),
  'broker.session.timeout.ms': fixed(
    int(0),
    '9000',
    'How long clients still see a crashed broker listed. Failover does not wait for it.',
  ),
  'zookeeper.connection.timeout.ms': fixed(
    int(1),
    '18000',
    'How long a starting broker waits for ZooKeeper.',
  ),
  'zookeeper.digest.username': fixed(string, undefined, "For ZooKeeper's digest authentication."),
  'zookeeper.digest.password': fixed(password, undefined, 'The same on every broker, as is the name.'),
  'zookeeper.set.acl': fixed(
    boolean,
    'false',
    'Only the digest user may change new znodes, or read those with secrets.',
  ),
};

const NETWORK_KEYS = {
  listeners: fixed(
    string,
    'PLAINTEXT://localhost:9092',
    '`NAME://host:port,...` to bind. An empty host binds every interface, and port 0 a free one.',
  ),
  'advertised.listeners': fixed(
    string,
    undefined,
    'The addresses that clients are told. Default: `listeners`.',
  ),
  'listener.security.protocol.map': fixed(
    string,
    'PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL',
    '`NAME:PROTOCOL,...`. See [Security](security.md#listeners).',
  ),
  'inter.broker.listener.name': fixed(
    string,
    undefined,
    'The listener whose host the WebSockets bind and advertise.',
  ),
  'security.inter.broker.protocol': fixed(
    oneOf('PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'),
    'PLAINTEXT',
    'Names that listener, unless `inter.broker.listener.name` does.',
  ),
  'socket.request.max.bytes': fixed(int(1), '104857600', 'A longer request closes its connection.'),
  'connections.max.idle.ms': fixed(
    long(-Infinity),
    '600000',
    'Closes idle client connections. Negative: never.',
  ),
  'max.connections': dynamic(int(0), '50000', 'Client connections beyond it are closed. Kafka: no limit.'),
  'max.connections.per.ip': dynamic(int(0), '30000', 'The same, for one address. Kafka: no limit.'),
  'max.connections.per.ip.overrides': dynamic(
    string,
    '',
    '`ADDRESS:COUNT,...`. Host names are not resolved.',
  ),
  'max.connection.creation.rate': dynamic(
    int(0),
    '20000',
    'New client connections in a second; more are closed. Kafka: no limit.',
  ),
  'quota.window.num': fixed(int(1, 1000), '11', 'Over how many windows a [quota](quotas.md) is measured.'),
  'quota.window.size.seconds': fixed(int(1), '1', 'The length of each.'),
  'controller.quota.window.num': fixed(int(1), '11', 'How many windows of mutations may come as one burst.'),
  'controller.quota.window.size.seconds': fixed(int(1), '1', 'The length of each.'),
  'sasl.server.max.receive.size': fixed(int(0), '524288', 'The longest request before authentication.'),
  'queued.max.request.bytes': fixed(
    long(-Infinity),
    '536870912',
    "All clients' unanswered requests; past it, hoarders are dropped. -1, as in Kafka: no limit.",
  ),
  'max.request.partition.size.limit': fixed(
    int(1),
    '2000',
    'Partitions in a page of DescribeTopicPartitions.',
  ),
  'fetch.max.bytes': fixed(int(1024), '57671680', 'The most that one Fetch response holds.'),
  'max.incremental.fetch.session.cache.slots': fixed(int(0), '1000', "Clients' fetch sessions."),
};

const CONTROLLER_KEYS = {
  'auto.create.topics.enable': fixed(boolean, 'true', 'Asking for an unknown topic creates it.'),
  'delete.topic.enable': fixed(boolean, 'true', 'Whether topics can be deleted.'),
  'num.partitions': fixed(int(1), '1', 'For a topic created without a count.'),
  'default.replication.factor': fixed(int(1), '1', 'For a topic created without a factor.'),
  'unclean.leader.election.enable': dynamic(
    boolean,
    'false',
    'Elects a replica that may lack committed records when no other is left.',
  ),
  'auto.leader.rebalance.enable': fixed(boolean, 'true', 'Moves leadership back to preferred replicas.'),
  'leader.imbalance.check.interval.seconds': fixed(long(1), '300', 'How often.'),
  'leader.imbalance.per.broker.percentage': fixed(int(0), '10', 'The imbalance that is tolerated.'),
  'controlled.shutdown.enable': fixed(boolean, 'true', 'Moves leadership away before stopping.'),
  'controlled.shutdown.max.retries': fixed(int(0), '3', 'Times the back-off, how long it keeps trying.'),
  'controlled.shutdown.retry.backoff.ms': fixed(
    long(0),
    '5000',
    'See `controlled.shutdown.max.retries`. 0 counts as the default.',
  ),
};

const REPLICATION_KEYS = {
  'min.insync.replicas': dynamic(
    int(1),
    '1',
    'With a smaller ISR, acks=all is refused and the high watermark stands still.',
  ),
  'num.replica.fetchers': dynamic(
    int(1, 64),
    '1',
    'Fetcher threads. A live change may at most halve or double it.',
  ),
  'num.replica.alter.log.dirs.threads': fixed(
    int(1),
    undefined,
    'Moves between directories at one time. Default: one per directory.',
  ),
  'replica.lag.time.max.ms': fixed(
    long(1),
    '30000',
    'A follower that has not caught up for this long leaves the ISR.',
  ),
  'replica.selector.class': fixed(
    oneOf('org.apache.kafka.common.replica.RackAwareReplicaSelector'),
    undefined,
    'Sends consumers to [their own racks](replication.md#reading-from-the-nearest-replica).',
  ),
  'replica.fetch.wait.max.ms': fixed(int(0), '500', "The longest that a leader holds a follower's fetch."),
  'replica.fetch.min.bytes': fixed(int(0), '1', 'What it waits for.'),
  'replica.fetch.max.bytes': fixed(int(0), '1048576', 'Per partition in one fetch.'),
  'replica.fetch.response.max.bytes': fixed(int(0), '10485760', 'In all in one fetch.'),
  'replica.fetch.backoff.ms': fixed(int(0), '1000', 'The longest pause after a failed fetch.'),
  'replica.socket.timeout.ms': fixed(int(1), '30000', 'A fetch that takes longer drops its connection.'),
  'replica.high.watermark.checkpoint.interval.ms': fixed(
    long(1),
    '5000',
    'How often checkpoints are stored.',
  ),
  'leader.replication.throttled.rate': dynamic(
    long(0),
    undefined,
    'Bytes per second sent for throttled replicas.',
  ),
  'follower.replication.throttled.rate': dynamic(
    long(0),
    undefined,
    'Bytes per second fetched for throttled replicas.',
  ),
  'replica.alter.log.dirs.io.max.bytes.per.second': dynamic(
    long(0),
    undefined,
    'For moves between directories.',
  ),
};

const TOPIC_DEFAULT_KEYS = {
  'message.max.bytes': dynamic(int(0), '1048588', 'The largest batch, as sent.'),
  'max.decompressed.message.bytes': dynamic(
    int(1, 2147483639),
    '2147483639',
    'The largest record of a compressed batch, once decompressed.',
  ),
  'compression.type': dynamic(
    oneOf('producer', 'uncompressed', 'gzip', 'snappy', 'lz4', 'zstd'),
    'producer',
    'Any value but `producer` re-encodes batches that differ.',
  ),
  'compression.gzip.level': dynamic(gzipLevel, '-1', 'For the batches that are re-encoded as gzip.'),
  'compression.zstd.level': dynamic(int(-131072, 22), '3', 'The same for zstd.'),
  'log.segment.bytes': dynamic(int(14), '1073741824', 'A segment rolls at this size.'),
  'log.roll.ms': dynamic(long(1), undefined, 'A segment rolls at this age.'),
  'log.roll.hours': fixed(int(1), '168', 'Unless `log.roll.ms` is set.'),
  'log.roll.jitter.ms': dynamic(long(0), undefined, 'Up to this much is taken off that age.'),
  'log.roll.jitter.hours': fixed(int(0), '0', 'Unless `log.roll.jitter.ms` is set.'),
  'log.index.interval.bytes': dynamic(int(0), '4096', 'Bytes of log per index entry.'),
  'log.index.size.max.bytes': dynamic(int(4), '10485760', 'A segment rolls when an index reaches this size.'),
  'log.retention.ms': dynamic(long(-Infinity), undefined, 'Older segments are deleted. Negative: never.'),
  'log.retention.minutes': fixed(int(-Infinity), undefined, 'Unless `log.retention.ms` is set.'),
  'log.retention.hours': fixed(int(-Infinity), '168', 'Unless either of those is set.'),
  'log.retention.bytes': dynamic(long(-Infinity), '-1', 'Per partition. Negative: no limit.'),
  'log.segment.delete.delay.ms': dynamic(long(0), '60000', 'How long deleted files stay.'),
  'log.flush.interval.messages': dynamic(
    long(1),
    LONG_MAX,
    'Syncs to disk after this many records, before acknowledging.',
  ),
  'log.flush.interval.ms': dynamic(long(0), undefined, 'Syncs to disk after this long.'),
  'log.cleanup.policy': dynamic(listOf(oneOf('delete', 'compact')), 'delete', '`delete`, `compact` or both.'),
  'log.cleaner.delete.retention.ms': dynamic(long(0), '86400000', 'How long compaction keeps a tombstone.'),
  'log.cleaner.min.compaction.lag.ms': dynamic(long(0), '0', 'Younger records are not compacted.'),
  'log.cleaner.max.compaction.lag.ms': dynamic(
    long(1),
    LONG_MAX,
    'Older records are compacted whatever the ratio.',
  ),
  'log.cleaner.min.cleanable.ratio': dynamic(ratio, '0.5', 'The dirty share at which a log is compacted.'),
  'log.message.timestamp.type': dynamic(
    oneOf('CreateTime', 'LogAppendTime'),
    'CreateTime',
    'Whose clock stamps records.',
  ),
  'log.message.timestamp.before.max.ms': dynamic(long(0), LONG_MAX, 'Older timestamps are refused.'),
  'log.message.timestamp.after.max.ms': dynamic(long(0), '3600000', 'Timestamps further ahead are refused.'),
  'log.message.timestamp.difference.max.ms': dynamic(
    long(0),
    LONG_MAX,
    "Kafka 3's key for either of those two that is not set.",
  ),
};

const LOG_MANAGER_KEYS = {
  'log.dirs': fixed(listOf(string), undefined, 'The directories for logs, locked while the broker runs.'),
  'log.dir': fixed(listOf(string), '/tmp/kafka-logs', 'Unless `log.dirs` is set.'),
  'log.retention.check.interval.ms': fixed(long(1), '300000', 'How often retention is applied.'),
  'log.cleaner.enable': fixed(boolean, 'true', 'Whether compaction runs.'),
  'log.cleaner.backoff.ms': dynamic(long(0), '15000', 'The pause when there is nothing to compact.'),
  'log.cleaner.dedupe.buffer.size': dynamic(
    long(1024),
    '134217728',
    "The most that compaction's map of keys takes.",
  ),
  'log.cleaner.io.max.bytes.per.second': dynamic(
    double('a number above 0', (rate) => rate > 0),
    '1.7976931348623157E308',
    'What compaction may read and write.',
  ),
  'producer.id.expiration.ms': dynamic(int(1), '86400000', 'How long an idle producer is remembered.'),
  'producer.id.expiration.check.interval.ms': fixed(int(1), '600000', 'How often that is checked.'),
};

const GROUP_KEYS = {
  'group.initial.rebalance.delay.ms': fixed(
    int(0),
    '500',
    'How long a new group waits for more members. Kafka: 3000.',
  ),
  'group.min.session.timeout.ms': fixed(int(0), '6000', 'The shortest session that a member may ask for.'),
  'group.max.session.timeout.ms': fixed(int(1), '1800000', 'The longest.'),
  'group.coordinator.rebalance.protocols': fixed(
    listOf(oneOf('classic', 'consumer', 'share', 'streams', 'unknown')),
    'classic,consumer,streams',
    'Without `consumer` or `streams`, no member joins by that protocol. The others are always on.',
  ),
  'group.max.size': fixed(int(1), '10000', 'Members per group. Kafka: no limit.'),
  'offset.metadata.max.bytes': fixed(int(0), '4096', 'The most metadata with one committed offset.'),
  'offsets.retention.minutes': fixed(int(1), '10080', 'How long offsets outlive their use.'),
  'offsets.retention.check.interval.ms': fixed(long(1), '600000', 'How often that is checked.'),
  'offsets.commit.timeout.ms': fixed(int(1), '5000', 'How long a commit waits to be replicated.'),
  'offsets.load.buffer.size': fixed(int(1), '5242880', 'Read at a time while a coordinator loads.'),
  'offsets.topic.num.partitions': fixed(int(1), '50', 'Of `__consumer_offsets`, when it is created.'),
  'offsets.topic.replication.factor': fixed(
    short(1),
    undefined,
    'Default: as many as there are brokers, up to three.',
  ),
  'offsets.topic.segment.bytes': fixed(
    int(14),
    '4194304',
    'Its segment size: small, so that a new coordinator has little to replay. Kafka: 104857600.',
  ),
};

const TRANSACTION_KEYS = {
  'transaction.max.timeout.ms': fixed(int(1), '900000', 'The longest timeout that a producer may ask for.'),
  'transactional.id.expiration.ms': fixed(
    int(1),
    '604800000',
    'How long an idle transactional id is remembered.',
  ),
  'transaction.remove.expired.transaction.cleanup.interval.ms': fixed(
    int(1),
    '3600000',
    'How often that is checked.',
  ),
  'transaction.state.log.load.buffer.size': fixed(
    int(1),
    '5242880',
    'Read at a time while a coordinator loads.',
  ),
  'transaction.state.log.num.partitions': fixed(
    int(1),
    '50',
    'Of `__transaction_state`, when it is created.',
  ),
  'transaction.state.log.replication.factor': fixed(
    short(1),
    undefined,
    'Default: as many as there are brokers, up to three.',
  ),
  'transaction.state.log.min.isr': fixed(
    int(1),
    undefined,
    "Default: the brokers' `min.insync.replicas`. Kafka: 2.",
  ),
  'transaction.state.log.segment.bytes': fixed(
    int(14),
    '4194304',
    'Its segment size: small, so that a new coordinator has little to replay. Kafka: 104857600.',
  ),
};

/** They are text here, as `authorizerSettings` checks them only if there is an authorizer. */
const AUTHORIZER_KEYS = {
  'authorizer.class.name': fixed(
    string,
    undefined,
    "Kafka's `AclAuthorizer` or `StandardAuthorizer`, in full, turns on [ACLs](security.md#acls).",
  ),
  'super.users': fixed(string, undefined, '`User:alice;User:bob`: principals that no ACL restricts.'),
  'allow.everyone.if.no.acl.found': fixed(string, 'false', 'Opens the resources that no ACL covers.'),
};

/** Keys that Kafka does not have. */
export const OWN_KEYS = {
  'failover.mode': fixed(
    oneOf('fast', 'session-timeout'),
    'fast',
    '`session-timeout` leaves it to ZooKeeper to notice a crash.',
  ),
  'log.flush.sole.replica.enable': fixed(
    boolean,
    'true',
    "Syncs a write that only one replica holds before acknowledging it. `false` is Kafka's behaviour.",
  ),
  'log.scrub.bytes.per.second': fixed(
    long(0),
    '16777216',
    'The pace at which logs are read to look for damage. 0: only reads find it.',
  ),
  'log.scrub.interval.ms': fixed(long(1), '10000', 'The least pause between two passes of that scrub.'),
  'control.port': fixed(port, '0', "The WebSocket port for the controller's traffic. 0: a free one."),
  'replication.port': fixed(port, '0', 'The WebSocket port for replication and transactions. 0: a free one.'),
  'http.listener': fixed(string, 'localhost:0', '`host:port` of /metrics, /live, /ready and /state.'),
  'http.token': fixed(
    password,
    undefined,
    'Unlocks [/state and all metrics](hosts.md#the-http-listener) on a secured broker.',
  ),
  'max.connection.creation.rate.per.ip': dynamic(
    int(0),
    '10000',
    'New connections in a second from one address.',
  ),
  'max.unauthenticated.connections': dynamic(
    int(1),
    '5000',
    'Connections in a TLS handshake or SASL exchange. One more drops an old one.',
  ),
  'connections.max.unauthenticated.ms': dynamic(
    int(1),
    '30000',
    'How long a client may take to authenticate.',
  ),
  'queued.max.response.bytes': fixed(
    long(-1),
    '536870912',
    "All clients' unsent responses; past it, hoarders are dropped. -1: no limit.",
  ),
  'request.max.entries': fixed(int(1), '250000', 'Topics, partitions, groups and the like in one request.'),
  'message.max.decompressed.bytes': dynamic(
    int(1, 134217728),
    '134217728',
    'The largest produced batch, once decompressed.',
  ),
  'sasl.scram.initial.users': fixed(
    password,
    undefined,
    '`user_alice="PASSWORD" ...`: created at start, if the cluster has no SCRAM user.',
  ),
  'cluster.secret': fixed(
    password,
    undefined,
    'What brokers prove to each other. Default: generated, and kept in ZooKeeper.',
  ),
};

/** Every key that a broker describes, whether it is set or not. */
export const BROKER_KEYS = {
  ...IDENTITY_KEYS,
  ...NETWORK_KEYS,
  ...CONTROLLER_KEYS,
  ...REPLICATION_KEYS,
  ...TOPIC_DEFAULT_KEYS,
  ...LOG_MANAGER_KEYS,
  ...GROUP_KEYS,
  ...EPOCH_GROUP_KEYS,
  ...SHARE_DELIVERY_KEYS,
  ...TRANSACTION_KEYS,
  ...LISTENER_SECURITY_KEYS,
  ...AUTHORIZER_KEYS,
  ...OWN_KEYS,
  ...INERT_KEYS,
};

export type BrokerKey = keyof typeof BROKER_KEYS;

export type BrokerValue<Key extends BrokerKey> =
  (typeof BROKER_KEYS)[Key] extends KeyDefinition<infer T, infer Default>
    ? Default extends string
      ? T
      : T | undefined
    : never;

export function isBrokerKey(key: string): key is BrokerKey {
  return Object.hasOwn(BROKER_KEYS, key);
}
