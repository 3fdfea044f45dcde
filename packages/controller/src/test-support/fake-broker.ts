import {
  isLogLost,
  MetadataCache,
  type MetadataUpdate,
  type PartitionId,
  partitionKey,
} from '@odradek/metadata';
import {
  NetworkError,
  nodeClock,
  nodeNetwork,
  nodeRandom,
  type Port,
  randomUuid,
  silentLogger,
  silentMetrics,
} from '@odradek/platform';
import { createNodeZooKeeperConnector, type Operation } from '@odradek/zookeeper';
import { ControlPlane, type ControlSettings, runControlThread } from '../index.ts';

/** `lose-reply` applies the multi and breaks the connection; `lose-request` only breaks it; `crash` kills after it. */
export type MultiFault = 'lose-reply' | 'lose-request' | 'crash' | undefined;

export interface FakeDisk {
  directoryId: string;
  highestVersion?: number;
  logs: Map<string, { lastBatchEpoch: number; endOffset: number }>;
}

export const emptyDisk = (): FakeDisk => ({ directoryId: randomUuid(nodeRandom), logs: new Map() });

/** A real control thread and control plane in the test's own thread, above logs that are only numbers. */
export class FakeBroker {
  readonly id: number;
  readonly disk: FakeDisk;
  readonly plane: ControlPlane;
  readonly cache = new MetadataCache();
  readonly updates: MetadataUpdate[] = [];
  readonly logLines: string[] = [];
  readonly multis: (readonly Operation[])[] = [];
  readonly offline: PartitionId[] = [];
  faultOf: (operations: readonly Operation[]) => MultiFault = () => undefined;
  epoch = -1;
  fenceCount = 0;
  failure: Error | undefined;
  isDead = false;
  readonly #onDeath = new Set<() => void>();

  constructor(id: number, connectString: string, disk: FakeDisk, settings: Partial<ControlSettings> = {}) {
    this.id = id;
    this.disk = disk;
    const platform = {
      ...this.#threadPlatform(),
      metrics: silentMetrics,
      threads: { spawn: () => this.#spawn() },
    };
    this.plane = new ControlPlane(
      platform,
      {
        brokerId: id,
        incarnationId: randomUuid(nodeRandom),
        controlAddress: { host: '127.0.0.1', port: 0 },
        advertisedHost: '127.0.0.1',
        zookeeper: { connectString, sessionTimeoutMs: 60_000, connectionTimeoutMs: 30_000 },
        expectedClusterId: undefined,
        highestMetadataVersion: disk.highestVersion,
        clusterSecret: undefined,
        failoverMode: 'fast',
        uncleanLeaderElectionEnable: false,
        syncsSoleReplica: false,
        autoLeaderRebalanceEnable: false,
        leaderImbalanceCheckIntervalMs: 300_000,
        leaderImbalancePerBrokerPercentage: 10,
        deleteTopicEnable: true,
        controlledShutdownTimeoutMs: 15_000,
        ...settings,
      },
      {
        applyMetadata: (update, brokerEpoch) => this.#apply(update, brokerEpoch),
        fence: () => this.fenceCount++,
        suspect: () => undefined,
        describeLogEnds: (partitions) =>
          partitions.flatMap(({ topicId, partition }) => {
            const log = disk.logs.get(partitionKey({ topicId, partition }));
            return log ? [{ topicId, partition, ...log }] : [];
          }),
        fail: (error) => (this.failure = error),
      },
    );
  }

  async start(stoppedCleanly = false): Promise<void> {
    const directoryIds = [this.disk.directoryId];
    const endpoint = { host: '127.0.0.1', port: 1000 + this.id };
    await this.plane.connect();
    await this.plane.checkBrokerId(directoryIds);
    await this.plane.register({
      rack: null,
      listeners: [{ name: 'PLAINTEXT', securityProtocol: 'PLAINTEXT', ...endpoint }],
      replicationEndpoint: endpoint,
      httpEndpoint: null,
      directoryIds,
      stoppedCleanly,
      defaultMinInsyncReplicas: 2,
    });
  }

  /** As kill -9: sockets close, timers stop, and the ZooKeeper session is left to expire. */
  kill(): void {
    this.isDead = true;
    for (const release of this.#onDeath) release();
  }

  #apply(update: MetadataUpdate, brokerEpoch: number) {
    const knownVersion = this.disk.highestVersion ?? update.version;
    this.updates.push(update);
    this.epoch = brokerEpoch;
    for (const { topic, state } of this.cache.apply(update).partitions) {
      const id = { topicId: topic.id, partition: state.partition };
      const key = partitionKey(id);
      this.#missing.delete(key);
      if (!state.replicas.includes(this.id) || this.disk.logs.has(key)) continue;
      if (isLogLost(state, this.id, knownVersion)) this.#missing.set(key, id);
      else this.disk.logs.set(key, { lastBatchEpoch: -1, endOffset: 0 });
    }
    this.disk.highestVersion = update.version;
    return { offline: this.offline, missing: [...this.#missing.values()], damaged: [] };
  }

  readonly #missing = new Map<string, PartitionId>();

  #whileAlive<Args extends unknown[]>(callback: (...args: Args) => void) {
    return (...args: Args) => void (this.isDead || callback(...args));
  }

  #spawn() {
    const listeners = [];
    const portAt = (end: number): Port => ({
      post: (message) =>
        setImmediate(
          this.#whileAlive((copy) => listeners[1 - end](copy)),
          structuredClone(message),
        ),
      onMessage: (listener) => (listeners[end] = listener),
    });
    runControlThread(this.#threadPlatform(), portAt(1), this.#connector());
    return { ...portAt(0), onExit: () => undefined, terminate: async () => this.kill() };
  }

  #threadPlatform() {
    const log = (...args: unknown[]) => void this.logLines.push(String(args.at(-1)));
    const own = (socket) => {
      if (this.isDead) socket.destroy();
      this.#onDeath.add(() => socket.destroy());
      return socket;
    };
    const mortal = (transport) => ({
      connect: async (address, timeoutMs) => {
        if (this.isDead) throw new NetworkError('ENETDOWN', 'This broker is dead');
        return own(await transport.connect(address, timeoutMs));
      },
      listen: async (address, onSocket) => {
        const listener = await transport.listen(address, (socket) => onSocket(own(socket)));
        this.#onDeath.add(() => listener.close());
        return listener;
      },
    });
    return {
      random: nodeRandom,
      logger: { ...silentLogger, info: log, warn: log, error: log },
      clock: {
        ...nodeClock,
        schedule: (delayMs, callback) =>
          nodeClock.schedule(this.isDead ? 0 : delayMs, this.#whileAlive(callback)),
      },
      network: { ...nodeNetwork, tcp: mortal(nodeNetwork.tcp), webSocket: mortal(nodeNetwork.webSocket) },
    };
  }

  #connector() {
    const never = new Promise<never>(() => undefined);
    return {
      createSession: (timeoutMs, handlers) => {
        const session = createNodeZooKeeperConnector().createSession(timeoutMs, handlers);
        const [multi, connect] = [session.multi.bind(session), session.connect.bind(session)];
        this.#onDeath.add(() => session.disconnect());
        session.connect = this.#whileAlive(connect);
        session.multi = async (operations) => {
          if (this.isDead) return never;
          const fault = this.faultOf(operations);
          this.multis.push(operations);
          if (!fault) return multi(operations);
          if (fault !== 'lose-request') await multi(operations);
          if (fault === 'crash') this.kill();
          else setImmediate(() => session.disconnect());
          return never;
        };
        return session;
      },
    };
  }
}
