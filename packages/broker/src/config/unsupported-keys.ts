import { INT_MAX, LONG_MAX } from './value-types.ts';

export const LISTENER_PREFIX = /^listener\.name\.[^.]+\./i;

/**
 * Kafka's broker keys that have no effect here. A name that ends in a dot stands for all that start with it, and
 * NAME for any listener.
 */
export interface KeyGroup {
  readonly reason: string;
  readonly keys: readonly string[];
}

export interface RefusedKeyGroup extends KeyGroup {
  /** Values that ask for nothing, besides the empty one. */
  readonly harmlessValues?: readonly string[];
  /** For a limit: the number from which it restricts nothing, however that is written. */
  readonly noLimitFrom?: string;
}

export const words = (text: string): string[] => text.trim().split(/\s+/);

/** Running without these would mislead, or allow what was meant to be restricted: the broker does not start. */
export const REFUSED_KEYS: readonly RefusedKeyGroup[] = [
  {
    reason: 'there is no TLS towards ZooKeeper, since node-zookeeper-client has none',
    keys: words('zookeeper.ssl.client.enable'),
    harmlessValues: ['false'],
  },
  {
    reason: 'Java plug-ins cannot be loaded',
    keys: words(`alter.config.policy.class.name create.topic.policy.class.name client.quota.callback.class
      config.providers`),
  },
  {
    reason: 'there is no tiered storage and no migration to KRaft',
    keys: words('remote.log.storage.system.enable zookeeper.metadata.migration.enable'),
    harmlessValues: ['false'],
  },
  {
    reason: 'Kafka 3 dropped it; set a default quota with `odradek quotas`',
    keys: words('quota.producer.default quota.consumer.default'),
    noLimitFrom: LONG_MAX,
  },
  {
    reason: 'new replicas may go to any directory in log.dirs',
    keys: words('cordoned.log.dirs'),
  },
  {
    reason: 'these limits hold for the whole broker, so set them without the prefix',
    keys: words(`listener.name.NAME.max.connections listener.name.NAME.max.connection.creation.rate
      listener.name.NAME.sasl.server.max.receive.size`),
    noLimitFrom: INT_MAX,
  },
];

/** The broker starts, names in its log those that are set, and describes them back. */
export const IGNORED_KEYS: readonly KeyGroup[] = [
  {
    reason: "They size the JVM broker's threads, queues and buffers",
    keys: words(`background.threads num.io.threads num.network.threads num.recovery.threads.per.data.dir
      queued.max.requests socket.listen.backlog.size socket.receive.buffer.bytes
      socket.send.buffer.bytes replica.socket.receive.buffer.bytes log.cleaner.threads log.cleaner.io.buffer.
      delete.records.purgatory.purge.interval.requests fetch.purgatory.purge.interval.requests
      producer.purgatory.purge.interval.requests zookeeper.clientCnxnSocket zookeeper.max.in.flight.requests
      group.coordinator.`),
  },
  {
    reason: 'They time or switch a mechanism that works differently here',
    keys: words(`control.plane.listener.name
      controller.socket.timeout.ms request.timeout.ms socket.connection.setup. early.start.listeners
      eligible.leader.replicas.enable unclean.leader.election.interval.ms log.dir.failure.timeout.ms
      log.flush.offset.checkpoint.interval.ms log.flush.scheduler.interval.ms log.initial.task.delay.ms
      log.flush.start.offset.checkpoint.interval.ms offsets.commit.required.acks offsets.topic.compression.codec
      server.max.startup.time.ms`),
  },
  {
    reason: 'They turn on what Kafka has not released',
    keys: words('unstable.'),
  },
  {
    reason: 'Kafka 3 dropped them, and they count only [in place of the listener keys](#the-environment)',
    keys: words('advertised.host.name advertised.port host.name port'),
  },
  {
    reason: 'Metrics are served over HTTP, not JMX',
    keys: words('auto.include.jmx.reporter kafka.metrics. metric.reporters metrics. telemetry.max.bytes'),
  },
  {
    reason: 'They tune KRaft, whose [place a ZooKeeper takes](kraft.md)',
    keys: words(`broker.heartbeat.interval.ms initial.broker.registration.timeout.ms
      controller.quorum. controller.performance. metadata. internal.metadata. zookeeper.metadata.migration.
      alter.config.policy.kraft.compatibility.enable`),
  },
  {
    reason:
      "They concern Java's TLS, Kerberos, delegation tokens, logins between brokers or Java plug-ins, or set another key for one listener",
    keys: words(`ssl. sasl. listener.name. zookeeper.ssl. delegation.token. password.encoder. security.providers
      principal.builder.class`),
  },
  {
    reason:
      'Transactions are always verified, time out on the dot, wait for markers without polling, and have no two-phase commit',
    keys: words(`transaction.partition.verification.enable transaction.abort.timed.out.transaction.cleanup.interval.ms
      transaction.two.phase.commit.enable add.partitions.to.txn.`),
  },
  {
    reason: "Replication's throttles need no sampling windows",
    keys: words(`replication.quota. alter.log.dirs.replication.quota.`),
  },
  {
    reason: 'Share groups are always on, and the main thread keeps their state as compacted snapshots',
    keys: words(`share.coordinator. share.fetch.purgatory.purge.interval.requests group.share.enable
      group.share.max.groups group.share.initialize.retry.interval.ms group.share.persister.class.name
      group.share.dlq.manager.class.name`),
  },
  {
    reason:
      'There is no tiered storage, no warm-up task, no plugin for topologies, and no thread that assigns',
    keys: words(`group.consumer.assignor.offload.enable group.consumer.regex.refresh.interval.ms
      group.share.assignor.offload.enable group.streams.assignor.offload.enable group.streams.acceptable.recovery.lag
      group.streams.num.warmup.replicas group.streams.max.warmup.replicas group.streams.task.offset.interval.ms
      group.streams.min.task.offset.interval.ms group.streams.topology.description.plugin.class
      remote. follower.fetch.last.tiered.offset.enable`),
  },
];

export function groupOf<Group extends KeyGroup>(groups: readonly Group[], given: string): Group | undefined {
  const key = given.replace(LISTENER_PREFIX, 'listener.name.NAME.');
  return groups.find(({ keys }) =>
    keys.some((name) => (name.endsWith('.') ? key.startsWith(name) : key === name)),
  );
}

export function asksForNothing({ harmlessValues, noLimitFrom }: RefusedKeyGroup, text: string): boolean {
  return (
    text === '' ||
    harmlessValues?.includes(text.toLowerCase()) === true ||
    Number(text) >= Number(noLimitFrom)
  );
}
