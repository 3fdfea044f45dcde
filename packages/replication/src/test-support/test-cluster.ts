import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Config, IsrChange, IsrChangeResult, MetadataSnapshot, PartitionState } from '@odradek/metadata';
import { ManualClock } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { onTestFinished, vi } from 'vitest';
import type { ReplicationSettings } from '../context.ts';
import { TestBroker } from './test-broker.ts';

export interface TestClusterOptions {
  readonly brokers?: number;
  readonly partitions?: number;
  readonly config?: Config;
  readonly settings?: Partial<ReplicationSettings>;
  /** Of every partition at the start. By default broker 1 leads and all are in sync. */
  readonly state?: Partial<PartitionState>;
}

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 2 });

/**
 * Brokers that share one topic, `t`, with the test in the controller's place. Time stands still unless the
 * test moves it, so whatever happens without that has waited for no timer.
 */
export class TestCluster {
  readonly clock = new ManualClock();
  readonly root = mkdtempSync(join(tmpdir(), 'odradek-replication-'));
  readonly brokers = new Map<number, TestBroker>();
  readonly isrRequests: (readonly IsrChange[])[] = [];
  topicId = 'AAAAAAAAAAAAAAAAAAAAAQ';
  config: Config;
  states: PartitionState[] = [];
  version = 1;
  answerIsrChange = async (change: IsrChange): Promise<IsrChangeResult> => this.storeIsr(change);
  readonly #settings: Partial<ReplicationSettings>;
  #brokerEpoch = 0;

  static async start(options: TestClusterOptions = {}): Promise<TestCluster> {
    const cluster = new TestCluster(options);
    onTestFinished(() => cluster.#close());
    const ids = Array.from({ length: options.brokers ?? 3 }, (_, index) => index + 1);
    await Promise.all(ids.map((id) => cluster.startBroker(id)));
    cluster.push();
    cluster.version++;
    cluster.states = Array.from({ length: options.partitions ?? 1 }, (_, partition) => ({
      partition,
      replicas: ids,
      addingReplicas: [],
      removingReplicas: [],
      leader: 1,
      leaderEpoch: 0,
      partitionEpoch: 0,
      controllerEpoch: 1,
      isr: ids,
      eligibleLeaders: [],
      lastKnownMembers: [],
      offlineReplicas: [],
      originVersion: cluster.version,
      ...options.state,
    }));
    cluster.push();
    return cluster;
  }

  private constructor({ config = {}, settings = {} }: TestClusterOptions) {
    this.config = config;
    this.#settings = settings;
  }

  broker(id: number): TestBroker {
    return this.brokers.get(id);
  }

  async startBroker(id: number): Promise<TestBroker> {
    const broker = new TestBroker(id, this.root, this.clock);
    const request = async (_method, { changes }) => {
      this.isrRequests.push(changes);
      return Promise.all(changes.map((change) => this.answerIsrChange(change)));
    };
    await broker.start(++this.#brokerEpoch, { request }, this.#settings);
    this.brokers.set(id, broker);
    return broker;
  }

  async stopBroker(id: number): Promise<void> {
    const broker = this.broker(id);
    this.brokers.delete(id);
    await broker.stop();
  }

  /** Changes every partition. Nobody knows until `push`. */
  change(change: Partial<PartitionState>): this {
    this.version++;
    this.states = this.states.map((state) => ({
      ...state,
      ...change,
      partitionEpoch: state.partitionEpoch + 1,
    }));
    return this;
  }

  elect(leader: number, change: Partial<PartitionState> = {}): this {
    return this.change({ leader, leaderEpoch: this.states[0].leaderEpoch + 1, ...change });
  }

  snapshot(): MetadataSnapshot {
    const topic = { name: 't', id: this.topicId, config: this.config, partitions: this.states };
    return {
      kind: 'snapshot',
      version: this.version,
      controllerId: 1,
      controllerEpoch: 1,
      brokers: Array.from(this.brokers.values(), (broker) => broker.info),
      brokerConfigs: {},
      acls: [],
      entities: [],
      topics: this.states.length > 0 ? [topic] : [],
    };
  }

  /** To every broker by default. */
  push(...ids: number[]): void {
    for (const id of ids.length > 0 ? ids : this.brokers.keys()) this.broker(id).apply(this.snapshot());
  }

  storeIsr(change: IsrChange): IsrChangeResult {
    const state = this.states[change.partition];
    const isr = change.isr.map(({ brokerId }) => brokerId);
    const failure = (errorCode) => ({ errorCode, partitionEpoch: -1, isr: [] });
    if (change.leaderEpoch < state.leaderEpoch) return failure(ErrorCode.FENCED_LEADER_EPOCH);
    if (isr.join() !== state.isr.join()) {
      if (change.partitionEpoch < state.partitionEpoch) return failure(ErrorCode.INVALID_UPDATE_VERSION);
      this.states[change.partition] = { ...state, isr, partitionEpoch: state.partitionEpoch + 1 };
    }
    return { errorCode: ErrorCode.NONE, partitionEpoch: this.states[change.partition].partitionEpoch, isr };
  }

  /** Moves the clock in steps, with real I/O between them, until `check` passes. */
  advanceUntil<T>(stepMs: number, check: () => T | Promise<T>): Promise<T> {
    return until(async () => {
      await this.clock.advance(stepMs);
      return check();
    });
  }

  async #close(): Promise<void> {
    await Promise.all([...this.brokers.keys()].map((id) => this.stopBroker(id)));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
