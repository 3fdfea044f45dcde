import type { Broker } from '@odradek/broker';
import { KafkaClient, type KafkaClientOptions } from '@odradek/client';
import type { Config } from '@odradek/metadata';
import { randomBelow } from '@odradek/platform';
import { ComplaintChecker } from './checkers/complaint-checker.ts';
import { HarmedLogs } from './checkers/harmed-logs.ts';
import { whyRestless, whyUnhealthy } from './checkers/health.ts';
import { LeaseChecker } from './checkers/lease-checker.ts';
import { MetadataChecker } from './checkers/metadata-checker.ts';
import { ReplicaChecker } from './checkers/replica-checker.ts';
import { storedController, type StoredPartition, storedPartitions } from './checkers/stored-metadata.ts';
import { demand, Violation } from './checkers/violation.ts';
import { BrokerMachine } from './world/broker-machine.ts';
import { World } from './world/world.ts';

export interface SimulatedClusterOptions {
  readonly seed: number;
  readonly brokerCount?: number;
  readonly logDirectoryCount?: number;
  readonly overrides?: Config;
  /** Default true. The checker of logs reads only what the workloads write: no compressed batch, for one. */
  readonly checksLogs?: boolean;
}

export const SESSION_TIMEOUT_MS = 1500;
const POLL_INTERVAL_MS = 20;
const CHECK_INTERVAL_MS = 100;
const RESTART_DELAY_MS = 200;
const DEFAULT_WAIT_MS = 60_000;

/** Short, so that every timer gets to fire within a few simulated seconds. */
const PROPERTIES: Config = {
  'zookeeper.session.timeout.ms': String(SESSION_TIMEOUT_MS),
  'default.replication.factor': '3',
  'min.insync.replicas': '2',
  'auto.create.topics.enable': 'false',
  'replica.lag.time.max.ms': '1000',
  'replica.fetch.backoff.ms': '200',
  'replica.socket.timeout.ms': '2000',
  'replica.high.watermark.checkpoint.interval.ms': '1000',
  'leader.imbalance.check.interval.seconds': '3',
  'controlled.shutdown.retry.backoff.ms': '1000',
  'log.retention.check.interval.ms': '1000',
  'log.segment.bytes': '2000',
  'log.index.interval.bytes': '300',
  'log.segment.delete.delay.ms': '500',
  'log.scrub.interval.ms': '1500',
  'log.scrub.bytes.per.second': '67108864',
  'log.cleaner.backoff.ms': '500',
  'log.cleaner.dedupe.buffer.size': '4096',
  'offsets.topic.num.partitions': '1',
  'offsets.topic.replication.factor': '3',
  'offsets.topic.segment.bytes': '2000',
  'offsets.commit.timeout.ms': '1000',
  'transaction.state.log.num.partitions': '1',
  'transaction.state.log.replication.factor': '3',
  'transaction.state.log.min.isr': '2',
  'transaction.state.log.segment.bytes': '2000',
  'share.coordinator.state.topic.num.partitions': '1',
  'share.coordinator.state.topic.replication.factor': '3',
  'share.coordinator.state.topic.segment.bytes': '4000',
  'share.coordinator.write.timeout.ms': '1000',
  'group.share.min.record.lock.duration.ms': '1000',
  'group.share.record.lock.duration.ms': '1000',
  'group.share.assignment.interval.ms': '0',
  'group.initial.rebalance.delay.ms': '20',
  'group.min.session.timeout.ms': '100',
  'group.consumer.min.session.timeout.ms': '1000',
  'group.consumer.session.timeout.ms': '1000',
  'group.consumer.assignment.interval.ms': '100',
};

/** Brokers, ZooKeeper and clients in one thread, with the metadata, the logs and the leaders checked throughout. */
export class SimulatedCluster {
  readonly world: World;
  readonly machines: readonly BrokerMachine[];
  readonly complaints = new ComplaintChecker();
  readonly harmed = new HarmedLogs();
  readonly #metadataChecker: MetadataChecker;
  readonly #leaseChecker: LeaseChecker;
  readonly #checksLogs: boolean;
  readonly #replicaChecker = new ReplicaChecker(this.harmed);

  constructor({
    seed,
    brokerCount = 3,
    logDirectoryCount = 1,
    overrides = {},
    checksLogs = true,
  }: SimulatedClusterOptions) {
    this.world = new World(seed);
    this.#checksLogs = checksLogs;
    const { zookeeper, trace, scheduler } = this.world;
    const properties = { ...PROPERTIES, ...overrides };
    this.machines = Array.from(
      { length: brokerCount },
      (_, index) => new BrokerMachine(this.world, index + 1, logDirectoryCount, properties),
    );
    this.#metadataChecker = new MetadataChecker(zookeeper, trace);
    this.#leaseChecker = new LeaseChecker(zookeeper, this.machines);
    zookeeper.onWrite = (host, operations) => {
      this.#checkCaches();
      this.#metadataChecker.observeWrite(host, operations);
    };
    trace.onLine((line) => this.#checkUnseen(() => this.complaints.observeLine(line)));
    for (const machine of this.machines) {
      machine.onOpen = (broker) => this.#watchLeadership(machine.host, broker);
      // As a supervisor would.
      machine.onExit = (reason) => {
        this.#checkUnseen(() => this.complaints.observeExit(machine.host, reason));
        scheduler.after(RESTART_DELAY_MS, () => machine.start());
      };
    }
  }

  /** Starts the brokers, and lets time pass until `script` ends. */
  run<T>(script: () => Promise<T>): Promise<T> {
    const check = (): void => {
      this.#checkCaches();
      this.#leaseChecker.check();
      if (this.#checksLogs) for (const machine of this.machines) this.#checkReplicas(machine);
      this.world.scheduler.after(CHECK_INTERVAL_MS, check);
    };
    check();
    for (const machine of this.machines) machine.start();
    return this.world.scheduler.run(this.untilHealthy().then(script));
  }

  get nowMs(): number {
    return this.world.scheduler.nowMs;
  }

  get controller(): BrokerMachine | undefined {
    const brokerId = storedController(this.world.zookeeper.damage);
    return this.machines.find((machine) => machine.brokerId === brokerId);
  }

  /** As ZooKeeper has them. */
  get partitions(): readonly StoredPartition[] {
    return storedPartitions(this.world.zookeeper.damage);
  }

  pick<T>(choices: readonly T[]): T {
    const choice = choices[randomBelow(this.world.random, choices.length)];
    demand(choice !== undefined, () => 'There is nothing to pick from');
    return choice;
  }

  /** On a host of its own, named `host`, so that its links can be cut. */
  client(host: string, options: Partial<KafkaClientOptions> = {}): KafkaClient {
    const bootstrapServers = this.machines.map(({ address }) => address);
    const limits = { connectTimeoutMs: 300, requestTimeoutMs: 2000, retryTimeoutMs: DEFAULT_WAIT_MS };
    return new KafkaClient(this.world.spawn(host, 'client').platform, {
      bootstrapServers,
      ...limits,
      ...options,
    });
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.world.scheduler.after(delayMs, resolve));
  }

  /** Waits until `whatIsMissing` returns nothing. */
  async until(whatIsMissing: () => string | undefined, timeoutMs = DEFAULT_WAIT_MS): Promise<void> {
    const deadlineMs = this.nowMs + timeoutMs;
    for (let missing = whatIsMissing(); missing !== undefined; missing = whatIsMissing()) {
      demand(this.nowMs < deadlineMs, () => `After ${timeoutMs} ms: ${missing}`);
      await this.sleep(POLL_INTERVAL_MS);
    }
  }

  /** Fails the run unless `work` ends in time. */
  async within<T>(timeoutMs: number, what: string, work: Promise<T>): Promise<T> {
    const { scheduler } = this.world;
    const timer = scheduler.after(timeoutMs, () =>
      scheduler.fail(new Violation(`After ${timeoutMs} ms: ${what} has not ended`)),
    );
    try {
      return await work;
    } finally {
      timer.cancel();
    }
  }

  get isHealthy(): boolean {
    return whyUnhealthy(this.machines, this.world.zookeeper.damage) === undefined;
  }

  /** Whether every broker has heard of the topic's latest elections. If not, a deposed one may give old answers. */
  isLeadershipKnown(name: string): boolean {
    const states = this.partitions.filter(({ topic }) => topic === name);
    return this.machines.every(({ broker }) =>
      states.every(
        (state) => (broker?.metadataCache.partition(state) ?? state).leaderEpoch === state.leaderEpoch,
      ),
    );
  }

  untilHealthy(timeoutMs?: number): Promise<void> {
    return this.until(() => whyUnhealthy(this.machines, this.world.zookeeper.damage), timeoutMs);
  }

  /** Waits until nothing is under way, and then compares all the files of all replicas. */
  async untilAtRest(timeoutMs?: number): Promise<void> {
    await this.until(
      () => this.harmed.whyUnmended() ?? whyRestless(this.machines, this.world.zookeeper.damage),
      timeoutMs,
    );
    for (const machine of this.machines) this.#replicaChecker.observeFinalFiles(machine);
  }

  #checkCaches(): void {
    for (const { host, broker } of this.machines) {
      if (broker) this.#metadataChecker.observeCache(host, broker.metadataCache);
    }
  }

  #checkReplicas(machine: BrokerMachine): void {
    const { broker, host, brokerId } = machine;
    if (!broker?.hasCurrentMetadata) return;
    this.#replicaChecker.observeFiles(machine);
    for (const log of broker.logManager.allLogs()) {
      const state = broker.metadataCache.partition(log);
      if (state?.leader === brokerId) this.#replicaChecker.observeLeader(host, log, state.leaderEpoch);
    }
  }

  #watchLeadership(host: string, broker: Broker): void {
    broker.replicaManager.onLeadershipChange(({ topic, partition, leaderEpoch, isLeader }) => {
      const log = broker.logManager.getLog(broker.metadataCache.topic(topic)?.id ?? '', partition);
      if (!isLeader || !log) return;
      for (const checker of [this.#replicaChecker, this.#leaseChecker])
        this.#checkUnseen(() => checker.observeLeader(host, log, leaderEpoch));
    });
  }

  /** For a check that runs inside the broker's code, which must not get to catch its failure. */
  #checkUnseen(check: () => void): void {
    try {
      check();
    } catch (error) {
      this.world.scheduler.fail(error);
    }
  }
}
