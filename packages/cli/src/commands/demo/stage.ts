import assert from 'node:assert/strict';
import { Connection, KafkaClient, produceBatch } from '@odradek/client';
import { type Broker, type Cluster, type ClusterOptions, startCluster } from '@odradek/cluster';
import { type ClientSecurity, Load, PLATFORM } from '@odradek/observer';
import { NetworkError, parseAddress, silentLogger } from '@odradek/platform';
import { buildBatch, errorName, KafkaError } from '@odradek/protocol';
import {
  type ControllerClaim,
  createNodeZooKeeperConnector,
  decodeControllerClaim,
  ZnodePath,
  ZooKeeperClient,
} from '@odradek/zookeeper';
import { partitionsOf } from '../admin/common/cluster.ts';
import { loadCommandConfig } from '../admin/common/local-cluster.ts';
import { formatCount, HTTP_TOKEN, PATIENCE_MS, until } from './observe.ts';
import type { Show } from './show.ts';

/** Takes a demo's own requests, apart from the load. */
export const PROBE_TOPIC = 'probe';
/** For the demos that wait for a session to expire. */
export const SHORT_SESSION_MS = 4000;
export const SHORT_SESSION = { 'zookeeper.session.timeout.ms': SHORT_SESSION_MS };

const PROGRESS_RECORDS = 100;
const SECURED = { tls: true, sasl: { users: { demo: null } } };
const AUTHORIZER = { 'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer' };

export interface StageOptions {
  readonly bootstrapServers: string[];
  readonly connectString: string;
  readonly security?: ClientSecurity | undefined;
  readonly topic: string;
  readonly partitions: number;
}

/** A cluster under load, seen from outside: through ZooKeeper, and as a Kafka client. */
export class Stage {
  readonly topic: string;
  readonly client: KafkaClient;
  readonly zookeeper: ZooKeeperClient;
  readonly load: Load;
  readonly #show: Show;

  static async open(show: Show, options: StageOptions): Promise<Stage> {
    const { bootstrapServers, connectString, security, topic, partitions } = options;
    const settings = { connectString, sessionTimeoutMs: 30_000, connectionTimeoutMs: 30_000 };
    const zookeeper = await show.use(() =>
      ZooKeeperClient.connect(
        { ...PLATFORM, logger: silentLogger },
        createNodeZooKeeperConnector(),
        settings,
      ),
    );
    const client = await show.use(() => new KafkaClient(PLATFORM, { ...security, bootstrapServers }));
    const load = await show.use(() => Load.start({ bootstrapServers, security, topic, partitions }));
    const stage = new Stage(show, { topic, client, zookeeper, load });
    await stage.progress();
    return stage;
  }

  private constructor(show: Show, parts: Pick<Stage, 'topic' | 'client' | 'zookeeper' | 'load'>) {
    this.#show = show;
    this.topic = parts.topic;
    this.client = parts.client;
    this.zookeeper = parts.zookeeper;
    this.load = parts.load;
  }

  async brokerIds(): Promise<number[]> {
    return ((await this.zookeeper.getChildren(ZnodePath.brokerIds)) ?? []).map(Number);
  }

  controller(): Promise<ControllerClaim> {
    return until('a controller', () => this.#readController());
  }

  successorOf({ controllerEpoch }: ControllerClaim): Promise<ControllerClaim> {
    return until('a new controller', async () => {
      const claim = await this.#readController();
      return claim?.controllerEpoch !== controllerEpoch && claim;
    });
  }

  /** The number of a partition of the probe topic that this broker leads. */
  async probeLedBy(brokerId: number): Promise<number> {
    const led = (await partitionsOf(this.client, [PROBE_TOPIC])).find(({ leader }) => leader === brokerId);
    assert(led, `Broker ${brokerId} leads no partition of ${PROBE_TOPIC}`);
    return led.partition;
  }

  /** To this broker and no other, whatever the metadata says. */
  connectTo(broker: Broker): Promise<Connection> {
    const address = parseAddress(broker.address);
    assert(address);
    const timeouts = { connectTimeoutMs: PATIENCE_MS, requestTimeoutMs: 2 * PATIENCE_MS };
    return this.#show.use(() => Connection.open(PLATFORM, address, { ...this.client.options, ...timeouts }));
  }

  /** One try at an acks=all write to the probe topic. Returns Kafka's name for the outcome: NONE is success. */
  async writeOnce(connection: Connection, partition: number): Promise<string> {
    const records = buildBatch([{ value: Buffer.from('probe') }], { timestamp: Date.now() });
    try {
      await produceBatch(connection, { topic: PROBE_TOPIC, partition }, records);
      return 'NONE';
    } catch (error) {
      if (error instanceof KafkaError) return errorName(error.code);
      if (error instanceof NetworkError) return 'the connection closed';
      throw error;
    }
  }

  /** Resolves once more writes have been acknowledged. */
  async progress(): Promise<void> {
    const target = this.load.counts.acknowledged + PROGRESS_RECORDS;
    await until('writes to be acknowledged', () => this.load.counts.acknowledged >= target);
  }

  /** Ends the load, and claims that the log holds each acknowledged record once. */
  async verify(label = 'Load'): Promise<void> {
    await this.progress();
    const { acknowledged, read, lost, duplicated } = await this.load.verify();
    this.#show.claim(
      read === acknowledged && lost === 0 && duplicated === 0,
      `${label}: ${formatCount(acknowledged)} records acknowledged, ${formatCount(read)} read back, ` +
        `${lost} lost, ${duplicated} duplicated.`,
    );
  }

  async #readController(): Promise<ControllerClaim | undefined> {
    const znode = await this.zookeeper.getData(ZnodePath.controller);
    return znode && decodeControllerClaim(znode.data);
  }
}

interface Setting extends Pick<ClusterOptions, 'failoverMode' | 'logDirectories' | 'overrides'> {
  /** Of the load's topic. */
  readonly partitions?: number;
  readonly probePartitions?: number;
}

/** Three brokers on free ports, under load until the show cleans up. */
export async function startStage(
  show: Show,
  { partitions = 6, probePartitions = 3, overrides, ...options }: Setting = {},
): Promise<{ cluster: Cluster; stage: Stage }> {
  const topic = 'orders';
  const cluster = await show.use(() =>
    startCluster({
      ...options,
      ...(show.isSecured && SECURED),
      topics: [
        { name: topic, partitions },
        { name: PROBE_TOPIC, partitions: probePartitions },
      ],
      // Leadership and ISRs should change because of what a demo does, never because the machine is slow.
      overrides: {
        'auto.leader.rebalance.enable': false,
        'replica.lag.time.max.ms': PATIENCE_MS,
        'zookeeper.session.timeout.ms': PATIENCE_MS / 2,
        ...(show.isSecured && { ...AUTHORIZER, 'http.token': HTTP_TOKEN }),
        ...overrides,
      },
      timeoutMs: PATIENCE_MS,
    }),
  );
  await cluster.waitUntilHealthy();
  const { bootstrapServers, zookeeper } = cluster;
  const { connectString } = zookeeper;
  const security = (await loadCommandConfig(cluster.security.configFiles?.admin))?.connection;
  return {
    cluster,
    stage: await Stage.open(show, { bootstrapServers, connectString, security, topic, partitions }),
  };
}
