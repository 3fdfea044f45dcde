// What Kafka 3.9 and 4.4 declare of the keys in unsupported-keys.ts. A test compares this with their jars.
import { words } from './unsupported-keys.ts';
import type { ValueType } from './value-types.ts';

export const IGNORED_KEYS_BY_TYPE: Readonly<Record<ValueType<unknown>['name'], readonly string[]>> = {
  boolean: words(`alter.config.policy.kraft.compatibility.enable auto.include.jmx.reporter
    controller.quorum.auto.join.enable eligible.leader.replicas.enable
    follower.fetch.last.tiered.offset.enable group.consumer.assignor.offload.enable
    group.coordinator.new.enable group.share.assignor.offload.enable group.share.enable
    group.streams.assignor.offload.enable remote.log.storage.system.enable
    sasl.oauthbearer.assertion.claim.jti.include ssl.allow.dn.changes ssl.allow.san.changes
    transaction.partition.verification.enable transaction.two.phase.commit.enable unstable.api.versions.enable
    unstable.feature.versions.enable zookeeper.metadata.migration.enable zookeeper.ssl.client.enable
    zookeeper.ssl.crl.enable zookeeper.ssl.ocsp.enable`),
  class: words(`alter.config.policy.class.name client.quota.callback.class create.topic.policy.class.name
    group.streams.topology.description.plugin.class principal.builder.class sasl.client.callback.handler.class
    sasl.login.callback.handler.class sasl.login.class sasl.oauthbearer.jwt.retriever.class
    sasl.oauthbearer.jwt.validator.class sasl.server.callback.handler.class ssl.engine.factory.class`),
  double: words(`log.cleaner.io.buffer.load.factor remote.log.manager.task.retry.jitter
    sasl.kerberos.ticket.renew.jitter sasl.kerberos.ticket.renew.window.factor
    sasl.login.refresh.window.factor sasl.login.refresh.window.jitter`),
  int: words(`add.partitions.to.txn.retry.backoff.max.ms add.partitions.to.txn.retry.backoff.ms
    alter.log.dirs.replication.quota.window.num alter.log.dirs.replication.quota.window.size.seconds
    background.threads broker.heartbeat.interval.ms controller.quorum.append.linger.ms
    controller.quorum.election.backoff.max.ms controller.quorum.election.timeout.ms
    controller.quorum.fetch.max.bytes controller.quorum.fetch.snapshot.max.bytes
    controller.quorum.fetch.timeout.ms controller.quorum.request.timeout.ms controller.quorum.retry.backoff.ms
    controller.socket.timeout.ms delete.records.purgatory.purge.interval.requests
    fetch.purgatory.purge.interval.requests group.consumer.regex.refresh.interval.ms
    group.coordinator.append.linger.ms group.coordinator.background.threads
    group.coordinator.cached.buffer.max.bytes group.coordinator.threads
    group.share.initialize.retry.interval.ms group.streams.max.warmup.replicas
    group.streams.min.task.offset.interval.ms group.streams.num.warmup.replicas
    group.streams.task.offset.interval.ms initial.broker.registration.timeout.ms
    internal.metadata.log.segment.bytes internal.metadata.max.batch.size.in.bytes
    kafka.metrics.polling.interval.secs log.cleaner.io.buffer.size log.cleaner.threads
    log.flush.offset.checkpoint.interval.ms log.flush.start.offset.checkpoint.interval.ms
    metadata.log.segment.bytes metadata.log.segment.min.bytes metadata.max.idle.interval.ms
    metrics.num.samples num.io.threads num.network.threads num.recovery.threads.per.data.dir
    offsets.topic.compression.codec password.encoder.iterations password.encoder.key.length
    producer.purgatory.purge.interval.requests queued.max.requests remote.fetch.max.wait.ms
    remote.log.manager.copier.thread.pool.size remote.log.manager.copy.quota.window.num
    remote.log.manager.copy.quota.window.size.seconds remote.log.manager.expiration.thread.pool.size
    remote.log.manager.fetch.quota.window.num remote.log.manager.fetch.quota.window.size.seconds
    remote.log.manager.follower.thread.pool.size remote.log.manager.thread.pool.size
    remote.log.metadata.custom.metadata.max.bytes remote.log.reader.max.pending.tasks
    remote.log.reader.threads replica.socket.receive.buffer.bytes replication.quota.window.num
    replication.quota.window.size.seconds request.timeout.ms sasl.login.connect.timeout.ms
    sasl.login.read.timeout.ms sasl.oauthbearer.assertion.claim.exp.seconds
    sasl.oauthbearer.assertion.claim.nbf.seconds share.coordinator.append.linger.ms
    share.coordinator.cached.buffer.max.bytes share.coordinator.cold.partition.snapshot.interval.ms
    share.coordinator.snapshot.update.records.per.snapshot share.coordinator.state.topic.compression.codec
    share.coordinator.state.topic.prune.interval.ms share.coordinator.threads
    share.fetch.purgatory.purge.interval.requests socket.listen.backlog.size socket.receive.buffer.bytes
    socket.send.buffer.bytes telemetry.max.bytes transaction.abort.timed.out.transaction.cleanup.interval.ms
    zookeeper.max.in.flight.requests zookeeper.metadata.migration.min.batch.size`),
  list: words(`config.providers controller.listener.names controller.quorum.bootstrap.servers
    controller.quorum.voters cordoned.log.dirs early.start.listeners kafka.metrics.reporters metric.reporters
    process.roles sasl.kerberos.principal.to.local.rules zookeeper.ssl.cipher.suites
    zookeeper.ssl.enabled.protocols`),
  long: words(`controller.performance.always.log.threshold.ms controller.performance.sample.period.ms
    delegation.token.expiry.check.interval.ms delegation.token.expiry.time.ms delegation.token.max.lifetime.ms
    group.streams.acceptable.recovery.lag internal.metadata.delete.delay.millis log.dir.failure.timeout.ms
    log.flush.scheduler.interval.ms log.initial.task.delay.ms metadata.log.max.record.bytes.between.snapshots
    metadata.log.max.snapshot.interval.ms metadata.log.segment.ms metadata.max.retention.bytes
    metadata.max.retention.ms metrics.sample.window.ms remote.list.offsets.request.timeout.ms
    remote.log.index.file.cache.total.size.bytes remote.log.index.file.cache.ttl.ms
    remote.log.manager.copy.max.bytes.per.second remote.log.manager.fetch.max.bytes.per.second
    remote.log.manager.task.interval.ms remote.log.manager.task.retry.backoff.max.ms
    remote.log.manager.task.retry.backoff.ms sasl.kerberos.min.time.before.relogin
    sasl.login.retry.backoff.max.ms sasl.login.retry.backoff.ms server.max.startup.time.ms
    socket.connection.setup.timeout.max.ms socket.connection.setup.timeout.ms
    unclean.leader.election.interval.ms`),
  password: words(`delegation.token.master.key delegation.token.secret.key password.encoder.old.secret
    password.encoder.secret sasl.oauthbearer.assertion.private.key.passphrase
    sasl.oauthbearer.client.credentials.client.secret zookeeper.ssl.keystore.password
    zookeeper.ssl.truststore.password`),
  short: words(`group.share.max.groups offsets.commit.required.acks sasl.login.refresh.buffer.seconds
    sasl.login.refresh.min.period.seconds`),
  string: words(`control.plane.listener.name group.share.dlq.manager.class.name
    group.share.persister.class.name metadata.log.dir metrics.recording.level
    password.encoder.cipher.algorithm password.encoder.keyfactory.algorithm
    remote.log.metadata.manager.class.name remote.log.metadata.manager.class.path
    remote.log.metadata.manager.impl.prefix remote.log.metadata.manager.listener.name
    remote.log.storage.manager.class.name remote.log.storage.manager.class.path
    remote.log.storage.manager.impl.prefix sasl.kerberos.kinit.cmd sasl.kerberos.service.name
    sasl.mechanism.controller.protocol sasl.mechanism.inter.broker.protocol
    sasl.oauthbearer.assertion.algorithm sasl.oauthbearer.assertion.claim.aud
    sasl.oauthbearer.assertion.claim.iss sasl.oauthbearer.assertion.claim.sub sasl.oauthbearer.assertion.file
    sasl.oauthbearer.assertion.private.key.file sasl.oauthbearer.assertion.template.file
    sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.scope sasl.oauthbearer.scope.claim.name
    sasl.oauthbearer.token.endpoint.url security.providers ssl.keymanager.algorithm ssl.protocol ssl.provider
    ssl.secure.random.implementation ssl.trustmanager.algorithm zookeeper.clientCnxnSocket
    zookeeper.ssl.endpoint.identification.algorithm zookeeper.ssl.keystore.location
    zookeeper.ssl.keystore.type zookeeper.ssl.protocol zookeeper.ssl.truststore.location
    zookeeper.ssl.truststore.type`),
};

/** Those that Kafka changes live, except the keys of TLS and SASL, whose old values would stay in force. */
export const LIVE_IGNORED_KEYS: readonly string[] =
  words(`background.threads config.providers cordoned.log.dirs
    follower.fetch.last.tiered.offset.enable group.consumer.assignor.offload.enable
    group.coordinator.cached.buffer.max.bytes group.share.assignor.offload.enable
    group.streams.assignor.offload.enable log.cleaner.io.buffer.load.factor log.cleaner.io.buffer.size
    log.cleaner.threads metric.reporters num.io.threads num.network.threads num.recovery.threads.per.data.dir
    remote.fetch.max.wait.ms remote.list.offsets.request.timeout.ms
    remote.log.index.file.cache.total.size.bytes remote.log.manager.copier.thread.pool.size
    remote.log.manager.copy.max.bytes.per.second remote.log.manager.expiration.thread.pool.size
    remote.log.manager.fetch.max.bytes.per.second remote.log.manager.follower.thread.pool.size
    remote.log.reader.threads share.coordinator.cached.buffer.max.bytes
    transaction.partition.verification.enable`);
