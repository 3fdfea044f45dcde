import { join } from 'node:path';
import {
  type BrokerInfo,
  type ControllerChannel,
  MetadataCache,
  type MetadataUpdate,
} from '@odradek/metadata';
import {
  type Clock,
  createNodeMetrics,
  type Disk,
  nodeDisk,
  nodeNetwork,
  nodeRandom,
  poisonMemory,
  silentLogger,
  type Socket,
} from '@odradek/platform';
import { buildBatch, readRecords, splitBatches } from '@odradek/protocol';
import { RpcServer } from '@odradek/rpc';
import { DEFAULT_LOG_CONFIG, DEFAULT_LOG_MANAGER_SETTINGS, LogManager } from '@odradek/storage';
import type { ReplicationSettings } from '../context.ts';
import { decodeFetch } from '../fetch-encoding.ts';
import type { Partition } from '../partition/partition.ts';
import { ReplicaManager } from '../replica-manager.ts';
import { InThreadWorkers } from './in-thread-workers.ts';

export const SETTINGS: ReplicationSettings = {
  replicaFetcherCount: 1,
  logDirMoverCount: 2,
  replicaLagTimeMaxMs: 30_000,
  replicaFetchWaitMaxMs: 500,
  replicaFetchMinBytes: 1,
  replicaFetchMaxBytes: 1024 * 1024,
  replicaFetchResponseMaxBytes: 10 * 1024 * 1024,
  replicaFetchBackoffMs: 1000,
  replicaSocketTimeoutMs: 3_600_000,
  fetchMaxBytes: 55 * 1024 * 1024,
  selectsReplicasByRack: false,
  transactionMaxTimeoutMs: 900_000,
  leaderThrottleBytesPerSecond: Infinity,
  followerThrottleBytesPerSecond: Infinity,
  logDirMoveBytesPerSecond: Infinity,
};

export const batchOf = (...values: string[]) =>
  buildBatch(
    values.map((value) => ({ value: Buffer.from(value) })),
    { timestamp: 1_700_000_000_000 },
  );

export const valuesOf = (buffers: readonly Buffer[]) =>
  buffers
    .flatMap((buffer) => [...splitBatches(buffer)])
    .flatMap((batch) => readRecords(batch).map(({ value }) => String(value)));

/** Real files, without the thread pool: a read or a sync that took real time would race with the manual clock. */
const promptDisk: Disk = {
  ...nodeDisk,
  open(path) {
    const file = nodeDisk.open(path);
    file.read = async (position, lengthBytes) => file.readSync(position, lengthBytes);
    file.sync = async () => undefined;
    return file;
  },
  syncDirectory: async () => undefined,
};

/** A ReplicaManager with real logs and a real replication listener, and nothing else of a broker. */
export class TestBroker {
  readonly metadataCache = new MetadataCache();
  readonly directories: string[];
  readonly platform;
  readonly workers: InThreadWorkers;
  /** Every fetch that it has sent to a leader. */
  readonly fetches = [];
  /** Every WebSocket that its main thread has dialled. */
  readonly sockets: Socket[] = [];
  readonly id: number;
  readonly servingLease = {
    hasSession: true,
    coversMetadata: () => true,
    coversPartition: () => true,
    onChange: () => undefined,
  };
  info: BrokerInfo;
  logManager: LogManager;
  manager: ReplicaManager;
  #server: RpcServer;

  constructor(id: number, root: string, clock: Clock) {
    this.id = id;
    this.directories = ['a', 'b'].map((name) => join(root, `${id}${name}`));
    const threadPlatform = { clock, random: nodeRandom, network: nodeNetwork, logger: silentLogger };
    this.workers = new InThreadWorkers(threadPlatform);
    this.platform = {
      ...threadPlatform,
      network: { ...nodeNetwork, webSocket: { ...nodeNetwork.webSocket, connect: this.#connect } },
      disk: promptDisk,
      threads: this.workers,
      metrics: createNodeMetrics(),
      freeMemory: poisonMemory,
    };
  }

  readonly #connect = async (address, timeoutMs): Promise<Socket> => {
    const socket = await nodeNetwork.webSocket.connect(address, timeoutMs);
    const write = socket.write.bind(socket);
    socket.write = (parts) => {
      const message = Buffer.concat(parts);
      if (message.readUInt32BE() === 0) this.fetches.push(decodeFetch(message.subarray(4)));
      return write(parts);
    };
    this.sockets.push(socket);
    return socket;
  };

  async start(epoch: number, controller: ControllerChannel, settings: Partial<ReplicationSettings>) {
    const { id: brokerId, platform, directories, metadataCache } = this;
    const credentials = { clusterId: 'c', brokerId, incarnationId: `run-${epoch}`, clusterSecret: 's' };
    const logSettings = { ...DEFAULT_LOG_MANAGER_SETTINGS, brokerId, directories };
    this.logManager = LogManager.open(platform, logSettings);
    await this.logManager.recover('c');
    this.manager = new ReplicaManager({
      platform,
      brokerId,
      settings: { ...SETTINGS, ...settings },
      logManager: this.logManager,
      metadataCache,
      controller,
      servingLease: this.servingLease,
      credentials,
      logConfigFor: () => DEFAULT_LOG_CONFIG,
    });
    this.#server = await RpcServer.listen(platform, { host: '127.0.0.1', port: 0 });
    this.#server.serve(credentials, (connection) => this.manager.serveFollower(connection));
    this.info = {
      id: brokerId,
      epoch,
      incarnationId: credentials.incarnationId,
      rack: `rack-${brokerId}`,
      listeners: [{ name: 'CLIENTS', securityProtocol: 'PLAINTEXT', host: 'localhost', port: brokerId }],
      controlEndpoint: this.#server.address,
      replicationEndpoint: this.#server.address,
      defaultMinInsyncReplicas: 1,
      isShuttingDown: false,
    };
  }

  apply(update: MetadataUpdate) {
    return this.manager.becomeLeaderOrFollower(this.metadataCache.apply(update), this.info.epoch);
  }

  reconfigure(settings: Partial<ReplicationSettings>): void {
    this.manager.reconfigure({ ...this.manager.settings, ...settings });
  }

  leader(partition = 0): Partition {
    return this.manager.leaderPartition('t', partition);
  }

  log(partition = 0) {
    return this.logManager.getLog(this.metadataCache.topic('t').id, partition);
  }

  /** Appends one batch for each value, and returns the log end. */
  append(...values: string[]): number {
    for (const value of values) this.leader().append(batchOf(value), 1);
    return this.log().logEndOffset;
  }

  /** Resolves with the error code of an acks=all write. */
  produce(value: string, partition = 0): Promise<number> {
    const leader = this.leader(partition);
    return leader.awaitCommitted(leader.append(batchOf(value), -1).lastOffset + 1, 3_600_000);
  }

  async values(partition = 0): Promise<string[]> {
    const log = this.log(partition);
    const values = [];
    for (let offset = log.logStartOffset; offset < log.logEndOffset;) {
      const read = valuesOf(await log.read(offset, log.logEndOffset, 2 ** 26, true));
      values.push(...read);
      offset += read.length;
    }
    return values;
  }

  async metric(name: string): Promise<number> {
    const text = await this.platform.metrics.render();
    return Number(new RegExp(`^kafka_\\w+_${name}(?:\\{.*\\})? (\\S+)$`, 'm').exec(text)?.[1]);
  }

  async stop(): Promise<void> {
    this.#server.close();
    await this.manager.close();
    await this.logManager.close();
  }
}
