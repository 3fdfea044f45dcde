import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { compileProgram, CURRENT_KAFKA, type JavaProgram, type KafkaVersion } from './classpath.ts';
import { javaArguments, QUICK_START_FLAGS } from './jvm.ts';
import { acceptsConnections, freePortRange, LOOPBACK } from './ports.ts';
import { runProgram } from './run-program.ts';
import { ServerProcess } from './server-process.ts';

export interface KafkaClusterOptions {
  version?: KafkaVersion;
  /** Three by default, with ids from 1. Under KRaft each is also a voter of the controller quorum. */
  brokers?: number;
  logDirectories?: number;
  properties?: Record<string, string | number | boolean>;
  /** More entries for a broker's `listeners`. */
  moreListeners?: (id: number) => readonly string[];
  /** `quick`, the default, suits tests; `stock` is what Kafka's start scripts give the JVM. */
  jvm?: 'quick' | 'stock';
  jvmFlags?: readonly string[];
}

export interface KafkaBroker {
  readonly id: number;
  readonly address: string;
  readonly logDirectories: readonly string[];
  readonly pid: number | undefined;
  /** Resolves once the broker accepts connections. */
  start(): Promise<void>;
  kill(): Promise<void>;
  /** A controlled shutdown. */
  stop(): Promise<void>;
}

const STOCK_FLAGS = [
  '-server',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:MaxInlineLevel=15',
];
const START_TIMEOUT_MS = 240_000;

async function writeProperties(file: string, properties: Record<string, unknown>): Promise<void> {
  const lines = Object.entries(properties).map(([key, value]) => `${key}=${String(value)}\n`);
  await writeFile(file, lines.join('').replaceAll('\\', '\\\\'));
}

/** Apache Kafka on loopback, in a temporary directory. */
export class KafkaCluster {
  readonly brokers: KafkaBroker[] = [];
  readonly #options: Required<KafkaClusterOptions>;
  readonly #directory: string;
  readonly #launcher: JavaProgram;
  readonly #firstPort: number;
  readonly #servers: ServerProcess[] = [];
  #startZooKeeper: (() => Promise<void>) | undefined;

  private constructor(
    options: Required<KafkaClusterOptions>,
    directory: string,
    launcher: JavaProgram,
    firstPort: number,
  ) {
    this.#options = options;
    this.#directory = directory;
    this.#launcher = launcher;
    this.#firstPort = firstPort;
  }

  /** Does all that comes before the first server starts: download, configuration and formatting. */
  static async prepare(given: KafkaClusterOptions = {}): Promise<KafkaCluster> {
    const options = {
      version: CURRENT_KAFKA,
      brokers: 3,
      logDirectories: 1,
      properties: {},
      moreListeners: () => [],
      jvm: 'quick',
      jvmFlags: [],
      ...given,
    } as const;
    const launcher = await compileProgram(join(import.meta.dirname, 'java/Tethered.java'), options.version);
    const firstPort = await freePortRange(2 * options.brokers);
    const directory = await mkdtemp(join(tmpdir(), 'apache-kafka-'));
    const cluster = new KafkaCluster(options, directory, launcher, firstPort);
    await cluster.#closeOnFailure(cluster.#configure());
    return cluster;
  }

  get bootstrapServers(): string[] {
    return this.brokers.map((broker) => broker.address);
  }

  get usesZooKeeper(): boolean {
    return this.#options.version !== CURRENT_KAFKA;
  }

  async start(): Promise<void> {
    await this.#closeOnFailure(
      Promise.all([this.#startZooKeeper?.(), ...this.brokers.map((broker) => broker.start())]),
    );
  }

  /** KRaft's active controller. Metadata responses name a random broker in its place. */
  async quorumLeaderId(): Promise<number> {
    const running = this.brokers.filter((broker) => broker.pid !== undefined);
    const states = await Promise.all(
      running.map(async ({ logDirectories }) => {
        const file = join(logDirectories[0] ?? '', '__cluster_metadata-0', 'quorum-state');
        return JSON.parse(await readFile(file, 'utf8')) as { leaderId: number; leaderEpoch: number };
      }),
    );
    states.sort((a, b) => b.leaderEpoch - a.leaderEpoch || b.leaderId - a.leaderId);
    return states[0]?.leaderId ?? -1;
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.end('SIGKILL')));
    await rm(this.#directory, { recursive: true, force: true });
  }

  async #closeOnFailure(work: Promise<unknown>): Promise<void> {
    try {
      await work;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Where a node's KRaft controller listens. Under ZooKeeper, the first of these is ZooKeeper's. */
  #quorumPort(id: number): number {
    return this.#firstPort + this.#options.brokers + id - 1;
  }

  async #configure(): Promise<void> {
    const ids = Array.from({ length: this.#options.brokers }, (_, index) => index + 1);
    for (const id of ids) await this.#addBroker(id, ids);
    if (this.usesZooKeeper) return this.#addZooKeeper();

    const clusterId = `A${randomBytes(16).toString('base64url').slice(1)}`;
    const storageTool = { ...this.#launcher, mainClass: 'kafka.tools.StorageTool' };
    const format = (id: number) => [
      'format',
      '--cluster-id',
      clusterId,
      '--config',
      this.#configFile(`broker-${id}`),
    ];
    await Promise.all(ids.map((id) => runProgram('java', javaArguments(storageTool, format(id)))));
  }

  #configFile(name: string): string {
    return join(this.#directory, `${name}.properties`);
  }

  async #addBroker(id: number, allIds: readonly number[]): Promise<void> {
    const name = `broker-${id}`;
    const port = this.#firstPort + id - 1;
    const address = `${LOOPBACK}:${port}`;
    const logDirectories = Array.from({ length: this.#options.logDirectories }, (_, index) =>
      join(this.#directory, name, `logs-${index}`),
    );
    const mode = this.usesZooKeeper
      ? {
          'broker.id': id,
          listeners: `PLAINTEXT://${address}`,
          'zookeeper.connect': `${LOOPBACK}:${this.#quorumPort(1)}`,
        }
      : {
          'node.id': id,
          'process.roles': 'broker,controller',
          listeners: `PLAINTEXT://${address},CONTROLLER://${LOOPBACK}:${this.#quorumPort(id)}`,
          'controller.listener.names': 'CONTROLLER',
          'controller.quorum.voters': allIds
            .map((voter) => `${voter}@${LOOPBACK}:${this.#quorumPort(voter)}`)
            .join(),
        };
    await writeProperties(this.#configFile(name), {
      ...mode,
      listeners: [mode.listeners, ...this.#options.moreListeners(id)].join(),
      'log.dirs': logDirectories.join(),
      'offsets.topic.replication.factor': Math.min(3, allIds.length),
      ...this.#options.properties,
    });
    const { server, start } = this.#addServer(name, 'kafka.Kafka', '1G', port);
    this.brokers.push({
      id,
      address,
      logDirectories,
      get pid() {
        return server.pid;
      },
      start,
      kill: () => server.end('SIGKILL'),
      stop: () => server.end('SIGTERM'),
    });
  }

  async #addZooKeeper(): Promise<void> {
    const port = this.#quorumPort(1);
    await writeProperties(this.#configFile('zookeeper'), {
      dataDir: join(this.#directory, 'zookeeper'),
      clientPortAddress: LOOPBACK,
      clientPort: port,
      'admin.enableServer': false,
    });
    const mainClass = 'org.apache.zookeeper.server.ZooKeeperServerMain';
    this.#startZooKeeper = this.#addServer('zookeeper', mainClass, '512M', port).start;
  }

  #addServer(name: string, mainClass: string, stockHeap: string, port: number) {
    const stockFlags = [...STOCK_FLAGS, `-Xms${stockHeap}`, `-Xmx${stockHeap}`];
    const flags = this.#options.jvm === 'stock' ? stockFlags : QUICK_START_FLAGS;
    const args = javaArguments(
      this.#launcher,
      [mainClass, this.#configFile(name)],
      [...flags, ...this.#options.jvmFlags],
    );
    const server = new ServerProcess(args, join(this.#directory, `${name}.log`));
    this.#servers.push(server);

    const start = async () => {
      await server.spawn();
      const deadline = Date.now() + START_TIMEOUT_MS;
      while (!(await acceptsConnections(port))) {
        if (!server.isRunning || Date.now() > deadline) {
          throw new Error(`Kafka's ${name} did not start:\n${server.logTail}`);
        }
        await sleep(25);
      }
    };
    return { server, start };
  }
}

/** Starts Apache Kafka, and resolves once every broker accepts connections. */
export async function startKafkaCluster(options?: KafkaClusterOptions): Promise<KafkaCluster> {
  const cluster = await KafkaCluster.prepare(options);
  await cluster.start();
  return cluster;
}
