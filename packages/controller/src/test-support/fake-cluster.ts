import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AlterPartition, CreateTopics, type NewTopic } from '@odradek/metadata';
import {
  formatAddress,
  nodeClock,
  nodeDisk,
  nodeNetwork,
  nodeRandom,
  randomUuid,
  silentLogger,
} from '@odradek/platform';
import type { Method } from '@odradek/rpc';
import { createNodeZooKeeperConnector, ZooKeeperClient } from '@odradek/zookeeper';
import { EmbeddedZooKeeper } from '@odradek/zookeeper-embedded';
import { expect, onTestFinished, vi } from 'vitest';
import type { ControlSettings } from '../index.ts';
import { loadImage } from '../store/image-loader.ts';
import { emptyDisk, FakeBroker, type FakeDisk } from './fake-broker.ts';

const TIMEOUT_MS = 45_000;
const platform = {
  clock: nodeClock,
  random: nodeRandom,
  network: nodeNetwork,
  disk: nodeDisk,
  logger: silentLogger,
};

export function until<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: TIMEOUT_MS, interval: 5 });
}

/** Fake brokers around an embedded ZooKeeper. Broker 1 starts first, so it is the controller. */
export class FakeCluster {
  readonly brokers = new Map<number, FakeBroker>();
  connectString: string;
  zookeeper: ZooKeeperClient;
  #settings: Partial<ControlSettings>;

  static async start(brokerCount = 3, settings: Partial<ControlSettings> = {}): Promise<FakeCluster> {
    const cluster = new FakeCluster();
    const directory = mkdtempSync(join(tmpdir(), 'odradek-controller-'));
    const server = await EmbeddedZooKeeper.start(platform, { directory, port: 0, skipsSync: true });
    cluster.#settings = settings;
    cluster.connectString = formatAddress(server.address);
    cluster.zookeeper = await ZooKeeperClient.connect(platform, createNodeZooKeeperConnector(), {
      connectString: cluster.connectString,
      sessionTimeoutMs: 60_000,
      connectionTimeoutMs: TIMEOUT_MS,
    });
    onTestFinished(async () => {
      await cluster.zookeeper.close();
      await server.close();
      rmSync(directory, { recursive: true, force: true });
    });
    for (let id = 1; id <= brokerCount; id++) await cluster.startBroker(id);
    return cluster;
  }

  get live(): FakeBroker[] {
    return [...this.brokers.values()].filter((broker) => !broker.isDead);
  }

  broker(id: number): FakeBroker {
    return this.brokers.get(id);
  }

  /** Not yet started, and not one of `brokers`. */
  newBroker(id: number, disk = emptyDisk(), settings: Partial<ControlSettings> = {}): FakeBroker {
    const broker = new FakeBroker(id, this.connectString, disk, { ...this.#settings, ...settings });
    onTestFinished(({ task }) => {
      broker.kill();
      if (task.result?.state === 'fail')
        console.error([`--- broker ${id}`, ...broker.logLines.slice(-30)].join('\n'));
    });
    return broker;
  }

  /** On the disk that it had before, unless another is given. Resolves once it has a snapshot. */
  async startBroker(
    id: number,
    options: { disk?: FakeDisk; stoppedCleanly?: boolean } = {},
  ): Promise<FakeBroker> {
    const broker = this.newBroker(id, options.disk ?? this.broker(id)?.disk);
    this.brokers.set(id, broker);
    await broker.start(options.stoppedCleanly);
    await until(() => expect(broker.updates).not.toHaveLength(0));
    return broker;
  }

  ask<Request, Response>(method: Method<Request, Response>, body: Request): Promise<Response> {
    return this.live.at(-1).plane.request(method, body, TIMEOUT_MS);
  }

  async tryCreate(name: string, topic: Partial<NewTopic>, validateOnly = false) {
    const defaults = {
      topicId: randomUuid(nodeRandom),
      partitionCount: 1,
      replicationFactor: 3,
      assignments: null,
    };
    const [outcome] = await this.ask(CreateTopics, {
      topics: [{ name, config: {}, ...defaults, ...topic }],
      validateOnly,
    });
    return outcome;
  }

  /** Returns the topic's id. */
  async create(name: string, topic: Partial<NewTopic> = { assignments: [[1, 2, 3]] }): Promise<string> {
    // A request that is answered once all have applied it: then every broker is electable.
    await this.ask(CreateTopics, { topics: [], validateOnly: true });
    expect(await this.tryCreate(name, topic)).toMatchObject({ errorCode: 0 });
    return this.live[0].cache.topic(name).id;
  }

  state(topic: string, partition = 0) {
    return this.live[0].cache.topic(topic)?.partitions[partition];
  }

  untilState(topic: string, expected: object): Promise<void> {
    return until(() => {
      for (const { cache } of this.live) expect(cache.topic(topic)?.partitions[0]).toMatchObject(expected);
    });
  }

  /** As the leader of partition 0 would. `brokerEpochs` overrides what it has seen of its followers. */
  async proposeIsr(topic: string, isr: number[], brokerEpochs: Record<number, number> = {}) {
    const { leader, leaderEpoch, partitionEpoch } = this.state(topic);
    const members = isr.map((id) => ({
      brokerId: id,
      brokerEpoch: brokerEpochs[id] ?? this.broker(id).epoch,
    }));
    const topicId = this.live[0].cache.topic(topic).id;
    const changes = [{ topicId, partition: 0, leaderEpoch, partitionEpoch, isr: members }];
    const [result] = await this.ask(AlterPartition, {
      brokerId: leader,
      brokerEpoch: this.broker(leader).epoch,
      changes,
    });
    return result;
  }

  /** Every live broker's cache equals what a cold controller would load. */
  untilCachesMatchZooKeeper(): Promise<void> {
    const comparable = ({ version, brokers, brokerConfigs, topics }) => ({
      version,
      brokers,
      brokerConfigs,
      topics: Object.fromEntries(topics.map((topic) => [topic.name, topic])),
    });
    return until(async () => {
      const stored = comparable(await loadImage(this.zookeeper, silentLogger));
      expect(stored.brokers.map(({ id }) => id)).toEqual(this.live.map(({ id }) => id).sort());
      for (const { cache } of this.live) expect(comparable(cache.snapshot())).toEqual(stored);
    });
  }

  logLines(pattern: RegExp): string[] {
    return [...this.brokers.values()].flatMap((broker) =>
      broker.logLines.filter((line) => pattern.test(line)),
    );
  }
}
