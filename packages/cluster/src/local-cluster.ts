import assert from 'node:assert/strict';
import { UserError } from '@odradek/platform';
import type { BrokerOptions, ClusterOptions, Security, ZooKeeper } from './api.ts';
import { planBroker, type PlanContext } from './brokers/broker-plan.ts';
import { type BrokerDescription, type BrokerSurroundings, LocalBroker } from './brokers/local-broker.ts';
import { ClusterWatcher } from './cluster-watcher.ts';
import { noSuchBroker } from './failure.ts';
import { AimedFaults } from './faults/aimed-faults.ts';
import { FaultPlan } from './faults/fault-plan.ts';
import type { DataDirectory } from './host/data-directory.ts';
import type { Janitor } from './host/janitor.ts';
import { PortReservations } from './host/ports.ts';
import { DEFAULT_TIMEOUT_MS, listBrokers } from './options.ts';
import { ClusterSecurity } from './security/cluster-security.ts';
import { ClusterTrace } from './trace/cluster-trace.ts';
import { Turns, unlessSlow, waitFor } from './waiting.ts';
import { startZooKeeper, type ZooKeeperProvider } from './zookeeper/index.ts';

export interface Host {
  readonly janitor: Janitor;
  readonly hasSignals: boolean;
  onWarning(message: string): void;
}

export interface ClusterDescription {
  readonly bootstrapServers: readonly string[];
  readonly brokers: readonly BrokerDescription[];
  readonly zookeeper: Pick<ZooKeeper, 'kind' | 'connectString'>;
  readonly dataDirectory: string;
  /** Absent if nothing is secured. A description is printed, so no secret belongs in it. */
  readonly security?: Security | undefined;
}

/** The processes of a cluster, in the process that owns them. */
export class LocalCluster {
  readonly faults = new FaultPlan();
  readonly aimedFaults: AimedFaults;
  readonly trace: ClusterTrace;
  readonly dataDirectory: DataDirectory;
  readonly watcher: ClusterWatcher;
  readonly zookeeper: Promise<ZooKeeperProvider>;
  readonly security: ClusterSecurity | undefined;
  readonly timeoutMs: number;
  /** Whoever serves the cluster sets this. `shutDown` ends it, with all that it has on the machine. */
  server = { address: '', shutDown: (): Promise<void> => this.close() };
  readonly #options: ClusterOptions;
  readonly #brokers: LocalBroker[] = [];
  readonly #initialBrokers: readonly BrokerOptions[];
  readonly #planContext: PlanContext;
  readonly #surroundings: BrokerSurroundings;
  readonly #additions = new Turns();
  #startedZooKeeper: ZooKeeperProvider | undefined;
  #isClosed = false;
  #lastZooKeeperWarning: string | undefined;

  /** Begins to start ZooKeeper. Call `start` next, and `close` whatever comes of that. */
  constructor(options: ClusterOptions, dataDirectory: DataDirectory, host: Host) {
    this.#options = options;
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.dataDirectory = dataDirectory;
    this.aimedFaults = new AimedFaults(dataDirectory.requestFiles);
    this.trace = new ClusterTrace(dataDirectory.requestFiles, options.trace);
    this.watcher = new ClusterWatcher(this.#brokers);
    this.#initialBrokers = listBrokers(options, dataDirectory.countBrokers());
    const brokerCount = this.#initialBrokers.length;
    this.security = ClusterSecurity.openIfNeeded(options, dataDirectory.path);
    const ports = new PortReservations();
    this.#planContext = { options, brokerCount, dataDirectory, ports, security: this.security };
    const kind = options.zookeeper ?? 'embedded';
    this.zookeeper = ports.reserve().then((port) =>
      startZooKeeper({
        kind,
        dataDirectory: dataDirectory.path,
        port,
        isDisposable: dataDirectory.isTemporary,
        onWarning: (message) => {
          this.#lastZooKeeperWarning = message;
          host.onWarning(message);
        },
      }),
    );
    this.#surroundings = {
      ...host,
      logLevel: options.logLevel ?? 'info',
      timeoutMs: this.timeoutMs,
      connectString: this.zookeeper.then(async (zookeeper) => {
        await this.security?.secureZooKeeper(zookeeper);
        return zookeeper.connectString;
      }),
      onEnded: (id) => this.faults.noteDeath(id, Date.now()),
      wasKilledByFault: (pid) => this.aimedFaults.hasKilled(pid),
      faultsOf: (id) => ({
        ...this.faults.shareOf(
          this.broker(id).plan,
          this.#brokers.map(({ plan }) => plan),
        ),
        aimed: this.aimedFaults.armed,
        trace: { ...this.trace.settings, directory: this.trace.directoryOf(id) },
      }),
    };
  }

  get brokers(): readonly LocalBroker[] {
    return this.#brokers;
  }

  broker(id: number): LocalBroker {
    const broker = this.#brokers.find((candidate) => candidate.id === id);
    if (!broker) throw noSuchBroker(id, this.#brokers.length);
    return broker;
  }

  describe(): ClusterDescription {
    assert(this.#startedZooKeeper, 'The cluster has started');
    const { kind, connectString } = this.#startedZooKeeper;
    const brokers = this.#brokers.map((broker) => broker.describe());
    return {
      // A broker that has never started has no address.
      bootstrapServers: brokers.flatMap(({ address }) => address || []),
      brokers,
      zookeeper: { kind, connectString },
      dataDirectory: this.dataDirectory.path,
      security: this.security?.description,
    };
  }

  async start(): Promise<void> {
    try {
      await this.#startAll();
      this.#startedZooKeeper = await this.zookeeper;
    } catch (error) {
      // Of a ZooKeeper that fails once it serves, the brokers can say only that it does not answer.
      if (this.#lastZooKeeperWarning !== undefined && error instanceof Error) {
        error.message += `\n${this.#lastZooKeeperWarning}`;
      }
      throw error;
    }
  }

  async #startAll(): Promise<void> {
    // ZooKeeper's own failure comes first here, ahead of the brokers' that it causes.
    await Promise.all([this.#surroundings.connectString, this.#startBrokers(this.#initialBrokers)]);
    await this.watcher.waitForAgreement(this.timeoutMs);
    await this.security?.storeUsers((...users) =>
      this.broker(1)
        .running()
        .call('storeUsers', ...users),
    );
    const existing = await this.#createDeclaredTopics();
    await this.watcher.waitUntilStarted(this.timeoutMs);
    await this.#warnOfDifferences(existing);
    this.security?.writeConfigFiles(this.#brokers.map((broker) => broker.describe().address));
  }

  /** One at a time, so that a broker that fails to start leaves no gap in the ids. */
  addBroker(options: BrokerOptions): Promise<number> {
    return this.#additions.run(async () => {
      const id = this.#brokers.length + 1;
      try {
        await this.#startBrokers([options]);
        return id;
      } catch (error) {
        this.#brokers.splice(id - 1);
        throw error;
      }
    });
  }

  async pushFaults(): Promise<void> {
    await Promise.all(this.#brokers.map((broker) => broker.pushFaults()));
  }

  /** Brings `trace` up to date. */
  async readTrace(): Promise<void> {
    const brokers = [...this.#brokers];
    const flushed = await Promise.all(brokers.map((broker) => broker.flushTrace()));
    this.requireOpen();
    this.trace.read(
      brokers.map((broker, index) => ({
        brokerId: broker.id,
        pid: broker.describe().pid,
        hasFlushed: flushed[index] === true,
      })),
    );
  }

  requireOpen(): void {
    if (this.#isClosed) throw new UserError('The cluster is closed.');
  }

  /** Topics are deleted, not the data wiped, so that the brokers need no restart and the cluster keeps its id. */
  async reset(): Promise<void> {
    const needRestart = this.#brokers.filter((broker) => broker.hasHadDiskFault);
    await Promise.all(needRestart.map((broker) => broker.kill()));
    this.faults.clear();
    this.aimedFaults.clear();
    await this.pushFaults();
    await this.#reviveZooKeeper();
    await Promise.all(this.#brokers.map((broker) => broker.revive()));

    // A client that is still connected can create a topic in between, with the wrong settings.
    await waitFor('the topics to be created anew', this.timeoutMs, async () => {
      await this.watcher.waitForAgreement(this.timeoutMs);
      await this.broker(1).running().call('deleteAllTopics', this.timeoutMs);
      await this.watcher.waitForAgreement(this.timeoutMs);
      const existing = await this.#createDeclaredTopics();
      return existing.length === 0
        ? { value: true }
        : { problems: existing.map((name) => `a client recreates ${name}`) };
    });
    await this.watcher.waitUntilHealthy(this.timeoutMs);
    await this.readTrace();
    this.trace.clear();
  }

  /** One broker after another and the controller last, so that there is no needless election. */
  async stopBrokersInOrder(): Promise<void> {
    this.faults.healLinks();
    // Not awaited: a broker that has really hung would never answer.
    void this.pushFaults();
    // A frozen controller, or a ZooKeeper that is down, would make each stop wait out its retries.
    const frozen = this.#brokers.filter(({ state }) => state === 'paused' || state === 'hung');
    const resumed = Promise.allSettled([this.#reviveZooKeeper(), ...frozen.map((broker) => broker.resume())]);
    await unlessSlow(this.timeoutMs, resumed);
    const { controllerId } = await this.watcher.inspect();
    const isController = ({ id }: LocalBroker): number => Number(id === controllerId);
    for (const broker of this.#brokers.toSorted((left, right) => isController(left) - isController(right))) {
      // One that does not stop in time has been killed, which loses nothing.
      await broker.stop().catch(() => undefined);
    }
  }

  /** Kills whatever still runs. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.watcher.close();
    await Promise.all(this.#brokers.map((broker) => broker.retire()));
    const zookeeper = await this.zookeeper.catch(() => undefined);
    await zookeeper?.close();
    await this.#planContext.ports.releaseAll();
  }

  async #reviveZooKeeper(): Promise<void> {
    const zookeeper = await this.zookeeper;
    if (zookeeper.kind !== 'external') await zookeeper.start();
  }

  async #startBrokers(options: readonly BrokerOptions[]): Promise<void> {
    const plans = await Promise.all(
      options.map((each, index) => planBroker(this.#brokers.length + index + 1, each, this.#planContext)),
    );
    this.requireOpen();
    const brokers = plans.map((plan) => new LocalBroker(plan, this.#surroundings));
    this.#brokers.push(...brokers);
    await Promise.all(brokers.map((broker) => broker.start()));
  }

  async #warnOfDifferences(existingTopics: readonly string[]): Promise<void> {
    for (const topic of this.#options.topics ?? []) {
      if (!existingTopics.includes(topic.name)) continue;
      const differences = await this.broker(1).running().call('compareWithDeclared', topic);
      for (const difference of differences) this.#surroundings.onWarning(difference);
    }
  }

  async #createDeclaredTopics(): Promise<string[]> {
    const { topics = [] } = this.#options;
    return topics.length === 0 ? [] : this.broker(1).running().call('createTopics', topics, this.timeoutMs);
  }
}
