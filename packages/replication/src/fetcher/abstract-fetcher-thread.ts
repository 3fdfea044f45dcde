import assert from 'node:assert/strict';
import type { BrokerInfo } from '@odradek/metadata';
import { type Logger, toError } from '@odradek/platform';
import type { Log } from '@odradek/storage';
import type { ReplicationContext } from '../context.ts';
import { type Mismatch, truncationOffset } from '../partition/divergence.ts';
import type { Partition } from '../partition/partition.ts';
import { RateMeter } from './rate-meter.ts';

export type SourceBroker = Pick<BrokerInfo, 'id' | 'incarnationId' | 'replicationEndpoint'>;

/** No offset is given: a fetcher always goes on from the end of its log, and the source says if that is wrong. */
export interface InitialFetchState {
  readonly sourceBroker: SourceBroker;
  readonly leaderEpoch: number;
}

export interface PartitionFetchState {
  readonly partition: Partition;
  readonly leaderEpoch: number;
  /** Records behind the source, as of its last answer. */
  lag: number;
  /** The source's, when it made this copy start over below its horizon. */
  dropCount?: number;
}

export interface FetcherThreadOptions {
  readonly context: ReplicationContext;
  readonly fetcherId: number;
  readonly sourceBroker: SourceBroker;
  /** The thread has dropped the partition. */
  readonly onPartitionFailed: (partition: Partition) => void;
  /** The thread has ended without being asked to. */
  readonly onDeath: (thread: AbstractFetcherThread) => void;
}

/** Copies some partitions from one source into local logs. One partition's failure never stops the others. */
export abstract class AbstractFetcherThread {
  readonly name: string;
  readonly fetcherId: number;
  readonly sourceBroker: SourceBroker;
  readonly fetchRate: RateMeter;
  protected readonly context: ReplicationContext;
  protected readonly logger: Logger;
  protected readonly states = new Map<Partition, PartitionFetchState>();
  readonly #options: FetcherThreadOptions;
  #status: 'running' | 'stopping' | 'dead' = 'running';
  #finished: Promise<void> | undefined;
  #endPause: (() => void) | undefined;

  constructor(kind: string, options: FetcherThreadOptions) {
    this.#options = options;
    this.context = options.context;
    this.fetcherId = options.fetcherId;
    this.sourceBroker = options.sourceBroker;
    this.name = `${kind}-${options.fetcherId}-${options.sourceBroker.id}`;
    this.logger = options.context.platform.logger.child({ fetcher: this.name });
    this.fetchRate = new RateMeter(options.context.platform.clock);
  }

  get isDead(): boolean {
    return this.#status === 'dead';
  }

  get partitionCount(): number {
    return this.states.size;
  }

  get partitionNames(): string[] {
    return Array.from(this.states.keys(), ({ name }) => name);
  }

  get maxLag(): number {
    let maxLag = 0;
    for (const { lag } of this.states.values()) maxLag = Math.max(maxLag, lag);
    return maxLag;
  }

  start(): void {
    this.#finished ??= this.#run();
  }

  hasPartition(partition: Partition): boolean {
    return this.states.has(partition);
  }

  /** A partition that is already here at this epoch carries on undisturbed. */
  addPartition(partition: Partition, leaderEpoch: number): void {
    if (this.states.get(partition)?.leaderEpoch === leaderEpoch) return;
    this.removePartition(partition);
    const state = { partition, leaderEpoch, lag: 0 };
    this.states.set(partition, state);
    this.onPartitionAdded(state);
  }

  removePartition(partition: Partition): InitialFetchState | undefined {
    const state = this.states.get(partition);
    if (!state) return undefined;
    this.states.delete(partition);
    this.onPartitionRemoved(state);
    return { sourceBroker: this.sourceBroker, leaderEpoch: state.leaderEpoch };
  }

  removeAllPartitions(): Map<Partition, InitialFetchState> {
    const removed = new Map<Partition, InitialFetchState>();
    for (const partition of this.states.keys()) {
      const initial = this.removePartition(partition);
      if (initial) removed.set(partition, initial);
    }
    return removed;
  }

  /** Cuts the log back to `offset` if it is longer. Adding the partition afresh voids a fetch in flight. */
  markPartitionForTruncation(partition: Partition, offset: number): void {
    const state = this.states.get(partition);
    if (!state) return;
    try {
      if (offset < this.logOf(partition).logEndOffset) this.truncate(partition, offset);
    } catch (error) {
      this.fail(state, error);
      return;
    }
    this.removePartition(partition);
    this.addPartition(partition, state.leaderEpoch);
  }

  initiateShutdown(): void {
    if (this.#status === 'running') this.#status = 'stopping';
    this.#endPause?.();
  }

  async shutdown(): Promise<void> {
    this.initiateShutdown();
    await this.#finished;
  }

  /** One round. What it throws kills the thread. */
  protected abstract doWork(): Promise<void>;
  /** The log that this thread writes. */
  protected abstract logOf(partition: Partition): Log;
  protected abstract onPartitionAdded(state: PartitionFetchState): void;
  protected abstract onPartitionRemoved(state: PartitionFetchState): void;

  protected get isRunning(): boolean {
    return this.#status === 'running';
  }

  /** False once the partition has been removed, even if it has been added again. */
  protected isCurrent(state: PartitionFetchState): boolean {
    return this.isRunning && this.states.get(state.partition) === state;
  }

  /** Ends early on shutdown. */
  protected pause(delayMs: number): Promise<void> {
    if (!this.isRunning) return Promise.resolve();
    return new Promise((resolve) => {
      const timer = this.context.platform.clock.schedule(delayMs, resolve);
      this.#endPause = () => {
        timer.cancel();
        resolve();
      };
    });
  }

  protected reconcile(partition: Partition, mismatch: Mismatch): void {
    const log = this.logOf(partition);
    if (mismatch.kind === 'diverged') {
      this.truncate(partition, truncationOffset(log, mismatch));
      return;
    }
    this.logger[log.sizeBytes > 0 ? 'warn' : 'info'](
      `Offset ${log.logEndOffset} of ${partition.name} is outside the source's log; starting over at ${mismatch.logStartOffset}`,
    );
    log.truncateFullyAndStartAt(mismatch.logStartOffset);
  }

  protected truncate(partition: Partition, offset: number): void {
    const log = this.logOf(partition);
    const level = offset < log.highWatermark ? 'warn' : 'info';
    this.logger[level](
      `Truncating ${partition.name} from ${log.logEndOffset} to ${offset}; its high watermark was ${log.highWatermark}`,
    );
    log.truncateTo(offset);
  }

  /** Drops the partition until it is added again, which a new leader epoch does. */
  protected fail(state: PartitionFetchState, error?: unknown): void {
    if (error instanceof assert.AssertionError) throw error;
    if (!this.isCurrent(state)) return;
    if (error) this.logger.error({ err: toError(error) }, `Marking ${state.partition.name} as failed`);
    this.removePartition(state.partition);
    this.#options.onPartitionFailed(state.partition);
  }

  async #run(): Promise<void> {
    try {
      // The call that starts the thread goes on to give it its partitions.
      await Promise.resolve();
      while (this.isRunning) await this.doWork();
    } catch (error) {
      if (error instanceof assert.AssertionError) throw error;
      if (!this.isRunning) return;
      this.#status = 'dead';
      this.logger.error({ err: toError(error) }, `${this.name} has died`);
      this.#options.onDeath(this);
    }
  }
}
