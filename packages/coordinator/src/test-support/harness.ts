import { MetadataCache, OFFSETS_TOPIC } from '@odradek/metadata';
import { createNodeMetrics, ManualClock, seededRandom, silentLogger } from '@odradek/platform';
import {
  ConsumerProtocolSubscription,
  encodeConsumerProtocol,
  ErrorCode,
  KafkaError,
} from '@odradek/protocol';
import { vi } from 'vitest';
import { GroupCoordinator } from '../group/group-coordinator.ts';
import type { GroupSettings } from '../group/settings.ts';
import { FakePartition } from './fake-partition.ts';

export const SESSION_MS = 10_000;
export const REBALANCE_MS = 30_000;
export const RETENTION_MS = 1_000_000;
export const CHECK_MS = 100_000;
export const COMMIT_TIMEOUT_MS = 5000;
export const GROUP = 'g';

export const CONSUMER_SETTINGS: GroupSettings['consumer'] = {
  maxSize: 100,
  assignors: ['uniform', 'range'],
  migrationPolicy: 'bidirectional',
  timings: (config) => ({
    sessionTimeoutMs: SESSION_MS,
    heartbeatIntervalMs: 1000,
    assignmentIntervalMs: 0,
    ...config,
  }),
};

const SETTINGS: GroupSettings = {
  consumer: CONSUMER_SETTINGS,
  share: CONSUMER_SETTINGS,
  streams: {
    ...CONSUMER_SETTINGS,
    config: () => ({ standbyReplicas: 0, initialRebalanceDelayMs: 0, rackAwareTags: [] }),
  },
  minSessionTimeoutMs: 6000,
  maxSessionTimeoutMs: 10 * RETENTION_MS,
  initialRebalanceDelayMs: 0,
  maxGroupSize: 100,
  offsetMetadataMaxBytes: 16,
  offsetsRetentionMs: RETENTION_MS,
  offsetsRetentionCheckIntervalMs: CHECK_MS,
  commitTimeoutMs: COMMIT_TIMEOUT_MS,
  loadBufferBytes: 1024,
  offsetsTopicPartitions: 1,
  offsetsTopicReplicationFactor: undefined,
  offsetsTopicSegmentBytes: 1024,
};

export const subscription = (...topics: string[]) =>
  encodeConsumerProtocol(ConsumerProtocolSubscription, 0, { topics });
export const offering = (...names: string[]) =>
  names.map((name) => ({ name, metadata: subscription('orders') }));

export const broker = (id: number, rack: string | null = null) => ({
  id,
  rack,
  listeners: [],
  isShuttingDown: false,
});
export const partitionState = (partition: number, replicas = [1]) => ({
  partition,
  replicas,
  leader: replicas[0],
  leaderEpoch: 0,
  addingReplicas: [],
  removingReplicas: [],
});
export const topicImage = (name: string, partitionCount: number, incarnation = 1) => ({
  name,
  id: Buffer.alloc(16, `${incarnation}${name}`).toString('base64url'),
  config: {},
  partitions: Array.from({ length: partitionCount }, (_, partition) => partitionState(partition)),
});

/** Broker 1's coordinator, leading the only partition of the offsets topic, with shorthands for requests. */
export class Harness {
  readonly clock = new ManualClock();
  readonly metrics = createNodeMetrics();
  readonly partition = new FakePartition(this.clock);
  readonly metadataCache = new MetadataCache();
  readonly highWatermarks = vi.fn(async (partitions): Promise<(number | undefined)[]> =>
    partitions.map(() => 100),
  );
  readonly controllerRequest = vi.fn(async () => []);
  readonly createTopic = vi.fn(async (): Promise<number> => ErrorCode.NONE);
  readonly runStateOperation = vi.fn(async (): Promise<undefined> => undefined);
  readonly coordinator: GroupCoordinator;
  #image = {
    controllerId: 1,
    brokers: [broker(1)],
    topics: [topicImage(OFFSETS_TOPIC, 1), topicImage('orders', 2), topicImage('refunds', 1)],
  };
  #onLeadershipChange;

  constructor(settings: Partial<GroupSettings> = {}) {
    this.coordinator = new GroupCoordinator({
      platform: { clock: this.clock, random: seededRandom(1), logger: silentLogger, metrics: this.metrics },
      brokerId: 1,
      settings: { ...SETTINGS, ...settings },
      metadataCache: this.metadataCache,
      controller: { request: this.controllerRequest },
      persister: { run: this.runStateOperation },
      topicCreator: { create: this.createTopic },
      replicaManager: {
        onLeadershipChange: (listener) => (this.#onLeadershipChange = listener),
        leaderPartition: () => this.partition,
        highWatermarks: this.highWatermarks,
      },
    });
    this.changeMetadata({});
    this.lead(true);
  }

  changeMetadata(change) {
    this.#image = { ...this.#image, ...change };
    const version = this.metadataCache.version + 1;
    const snapshot = {
      kind: 'snapshot',
      version,
      controllerEpoch: 1,
      brokerConfigs: {},
      acls: [],
      entities: [],
      ...this.#image,
    };
    this.coordinator.onMetadataChange(this.metadataCache.apply(snapshot));
  }

  lead(isLeader: boolean) {
    this.#onLeadershipChange({ topic: OFFSETS_TOPIC, partition: 0, leaderEpoch: 0, isLeader });
  }

  /** Drops all state, and loads it again from the log. */
  failOver() {
    this.lead(false);
    this.lead(true);
  }

  /** Runs a request as a handler would: a thrown KafkaError becomes its code. */
  async ask(request) {
    try {
      return await request(await this.coordinator.shardFor(GROUP));
    } catch (error) {
      if (error instanceof KafkaError) return { errorCode: error.code };
      throw error;
    }
  }

  join(fields = {}) {
    const request = {
      groupId: GROUP,
      memberId: '',
      groupInstanceId: null,
      sessionTimeoutMs: SESSION_MS,
      rebalanceTimeoutMs: REBALANCE_MS,
      protocolType: 'consumer',
      protocols: offering('range'),
      clientId: 'client',
      clientHost: '/127.0.0.1',
      acceptsMemberIdRequired: false,
    };
    return this.ask((shard) => shard.join({ ...request, ...fields }));
  }

  /** `joined` is the member's JoinGroup reply. A leader assigns each member the text `for MEMBER_ID`. */
  sync(joined, fields = {}) {
    const assignments = (joined.members ?? []).map(({ memberId }) => ({
      memberId,
      assignment: Buffer.from(`for ${memberId}`),
    }));
    const request = { ...identity(joined), protocolType: null, protocolName: null, assignments, ...fields };
    return this.ask((shard) => shard.sync(request));
  }

  heartbeat(joined, fields = {}) {
    return this.ask((shard) => shard.heartbeat({ ...identity(joined), ...fields }));
  }

  async leave(memberId: string, groupInstanceId: string | null = null) {
    const [{ errorCode }] = await this.ask((shard) => shard.leave(GROUP, [{ memberId, groupInstanceId }]));
    return errorCode;
  }

  /** Commits from outside the group unless `member` is given, and returns the partition's error code. */
  async commit(
    committedOffset: number,
    { member, name = 'orders', partitionIndex = 0, metadata = null, ...fields } = {},
  ) {
    const { generationId, ...sender } = identity(member ?? { generationId: -1, memberId: '' });
    const partitions = [
      { partitionIndex, committedOffset, committedLeaderEpoch: 7, committedMetadata: metadata },
    ];
    const request = {
      ...sender,
      generationIdOrMemberEpoch: generationId,
      retentionTimeMs: -1,
      topics: [{ name, partitions }],
    };
    const results = await this.ask((shard) => shard.commitOffsets({ ...request, ...fields }));
    return results.errorCode ?? results[0].partitions[0].errorCode;
  }

  async committed(name = 'orders', partitionIndex = 0) {
    const topics = await this.ask((shard) =>
      shard.fetchOffsets(GROUP, [{ name, partitionIndexes: [partitionIndex] }]),
    );
    return topics.errorCode ? topics : topics[0].partitions[0].committedOffset;
  }

  async describe() {
    const described = await this.ask((shard) => shard.describeGroup(GROUP));
    return described.errorCode === ErrorCode.GROUP_ID_NOT_FOUND ? { groupState: 'Dead' } : described;
  }

  async state() {
    return (await this.describe()).groupState;
  }

  /** A stable group with a member for each set of JoinGroup fields, the first of them leading. */
  async form(first = {}, ...others) {
    let joined = [await this.join(first)];
    if (others.length > 0) {
      const newcomers = others.map((fields) => this.join(fields));
      joined = await Promise.all([this.join({ ...first, memberId: joined[0].memberId }), ...newcomers]);
    }
    await Promise.all(joined.map((member) => this.sync(member)));
    return joined;
  }

  /** Passes time while these members send heartbeats. */
  async advance(durationMs: number, ...alive) {
    for (let leftMs = durationMs; leftMs > 0; leftMs -= SESSION_MS / 2) {
      for (const member of alive) await this.heartbeat(member);
      await this.clock.advance(Math.min(leftMs, SESSION_MS / 2));
    }
  }

  async isHeld(request: Promise<unknown>) {
    return Promise.race([request.then(() => false), this.clock.advance(0).then(() => true)]);
  }
}

function identity({ generationId, memberId }) {
  return { groupId: GROUP, generationId, memberId, groupInstanceId: null };
}
