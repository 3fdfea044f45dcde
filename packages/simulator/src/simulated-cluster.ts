import { KafkaClient, type KafkaClientOptions } from '@odradek/client';
import type { Config } from '@odradek/metadata';
import { randomBelow } from '@odradek/platform';
import { MetadataChecker } from './checkers/metadata-checker.ts';
import {
  describePartition,
  storedController,
  type StoredPartition,
  storedPartitions,
} from './checkers/stored-metadata.ts';
import { demand } from './checkers/violation.ts';
import { BrokerMachine } from './world/broker-machine.ts';
import { World } from './world/world.ts';

export interface SimulatedClusterOptions {
  readonly seed: number;
  readonly brokerCount?: number;
  readonly logDirectoryCount?: number;
  readonly overrides?: Config;
}

export const SESSION_TIMEOUT_MS = 1500;
const CHECK_INTERVAL_MS = 20;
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
  'log.segment.bytes': '2000',
  'log.index.interval.bytes': '300',
  'log.segment.delete.delay.ms': '500',
  'log.cleaner.backoff.ms': '500',
  'log.cleaner.dedupe.buffer.size': '4096',
  'offsets.topic.num.partitions': '1',
  'offsets.topic.replication.factor': '3',
  'offsets.topic.segment.bytes': '2000',
  'offsets.commit.timeout.ms': '1000',
  'group.min.session.timeout.ms': '100',
};

/** Brokers, ZooKeeper and clients in one thread, with the metadata checked throughout. */
export class SimulatedCluster {
  readonly world: World;
  readonly machines: readonly BrokerMachine[];
  readonly #metadataChecker: MetadataChecker;

  constructor({ seed, brokerCount = 3, logDirectoryCount = 1, overrides = {} }: SimulatedClusterOptions) {
    this.world = new World(seed);
    const properties = { ...PROPERTIES, ...overrides };
    this.machines = Array.from(
      { length: brokerCount },
      (_, index) => new BrokerMachine(this.world, index + 1, logDirectoryCount, properties),
    );
    this.#metadataChecker = new MetadataChecker(this.world.zookeeper);
    this.world.zookeeper.onWrite = (host, operations) => {
      this.#checkCaches();
      this.#metadataChecker.observeWrite(host, operations);
    };
  }

  /** Starts the brokers, and lets time pass until `script` ends. */
  run<T>(script: () => Promise<T>): Promise<T> {
    const check = (): void => {
      this.#checkCaches();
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
    const brokerId = storedController(this.world.zookeeper.store.tree);
    return this.machines.find((machine) => machine.brokerId === brokerId);
  }

  /** As ZooKeeper has them. */
  get partitions(): StoredPartition[] {
    return storedPartitions(this.world.zookeeper.store.tree);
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
      await this.sleep(CHECK_INTERVAL_MS);
    }
  }

  untilHealthy(timeoutMs?: number): Promise<void> {
    return this.until(() => this.whyUnhealthy(), timeoutMs);
  }

  /** Healthy: every broker serves the stored version, and every partition has a leader and a full ISR. */
  whyUnhealthy(): string | undefined {
    const version = this.world.zookeeper.store.tree.stat('/metadata_version')?.version;
    for (const { host, broker } of this.machines) {
      if (!broker?.isReady) return `${host} is not ready`;
      const cache = broker.metadataCache;
      if (cache.version !== version)
        return `${host} has version ${cache.version}, and ZooKeeper ${version ?? 'none'}`;
      if (cache.brokers.length < this.machines.length)
        return `${host} knows only ${cache.brokers.length} brokers`;
      if (cache.controllerId !== this.controller?.brokerId)
        return `${host} takes ${cache.controllerId} for the controller`;
    }
    const ailing = this.partitions.find(
      ({ leader, isr, replicas }) => leader < 0 || isr.length < replicas.length,
    );
    return ailing && describePartition(ailing);
  }

  #checkCaches(): void {
    for (const { host, broker } of this.machines)
      if (broker) this.#metadataChecker.observeCache(host, broker.metadataCache);
  }
}
