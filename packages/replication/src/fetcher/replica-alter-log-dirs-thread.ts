import assert from 'node:assert/strict';
import { deferred, nextTurn } from '@odradek/platform';
import { ErrorCode, KafkaError, totalBytes } from '@odradek/protocol';
import type { Log } from '@odradek/storage';
import { findMismatch } from '../partition/divergence.ts';
import type { Partition } from '../partition/partition.ts';
import type { Throttle } from '../throttle.ts';
import {
  AbstractFetcherThread,
  type FetcherThreadOptions,
  type PartitionFetchState,
} from './abstract-fetcher-thread.ts';
import { LogCopy } from './log-copy.ts';

/** More than producers can append in one turn, so that the copy gains on a busy log. */
const CHUNK_BYTES = 4 * 1024 * 1024;
const IDLE_PAUSE_MS = 100;

export interface LogDirsThreadOptions extends FetcherThreadOptions {
  readonly throttle: Throttle;
  readonly hasRoomFor: (log: Log) => boolean;
  /** The copy has reached the end of the current log, and must take its place before anything else runs. */
  readonly onCaughtUp: (partition: Partition) => void;
}

/**
 * Copies current logs into future logs, one partition at a time, to move them or to repair them. It is a task of
 * the main thread, which owns both logs, and lets clients in after each chunk.
 */
export class ReplicaAlterLogDirsThread extends AbstractFetcherThread {
  readonly #options: LogDirsThreadOptions;
  readonly #copies = new Map<PartitionFetchState, LogCopy>();
  readonly #followerReleases = new Map<Partition, () => void>();

  constructor(options: LogDirsThreadOptions) {
    super('ReplicaAlterLogDirsThread', options);
    this.#options = options;
  }

  protected override async doWork(): Promise<void> {
    const nowMs = this.context.platform.clock.monotonicMs();
    const [state, copy] = [...this.#copies].find(([, each]) => each.resumeAtMs <= nowMs) ?? [];
    if (!state || !copy) return this.pause(IDLE_PAUSE_MS);
    const delayMs = state.partition.moveEnding ? 0 : this.#options.throttle.delayMs();
    if (delayMs > 0) return this.pause(delayMs);
    this.fetchRate.mark();
    try {
      await this.#copyChunk(state, copy);
    } catch (error) {
      this.fail(state, error);
    }
    await nextTurn(this.context.platform.clock);
  }

  protected override logOf({ futureLog }: Partition): Log {
    assert(futureLog, 'A partition that is being moved has a future log');
    return futureLog;
  }

  protected override onPartitionAdded(state: PartitionFetchState): void {
    this.#copies.set(state, new LogCopy(this.context, state.partition, this.logOf(state.partition)));
    this.#measureLag(state);
  }

  protected override onPartitionRemoved(state: PartitionFetchState): void {
    this.#copies.delete(state);
    this.#setEnding(state.partition, false);
  }

  async #copyChunk(state: PartitionFetchState, copy: LogCopy): Promise<void> {
    const { partition } = state;
    const { log } = partition;
    const future = this.logOf(partition);
    const mismatch = findMismatch(log, future.logEndOffset, copy.lastOwnEpoch);
    if (mismatch) {
      this.reconcile(partition, mismatch);
      return;
    }

    const maxBytes = Math.min(CHUNK_BYTES, this.#options.throttle.burstBytes);
    const upToOffset = log.logEndOffset;
    // A full directory would go offline, with every log in it.
    if (future.directory === log.directory && future.sizeBytes === 0 && !this.#options.hasRoomFor(log)) {
      copy.awaitRoom();
      return;
    }
    const isOwn = copy.takeOwnLog();
    if (!isOwn) this.#setEnding(partition, false);
    const read = isOwn
      ? log.read(future.logEndOffset, upToOffset, maxBytes, true)
      : copy.readElsewhere(maxBytes, () => this.isCurrent(state));
    const batches = read instanceof Promise ? await this.#unlessOvertaken(read, log, future) : read;
    if (!this.isCurrent(state)) return;
    if (batches.length > 0) future.appendAsFollower(batches);
    future.writeNow();
    future.highWatermark = log.highWatermark;
    future.advanceLogStartOffset(Math.min(log.logStartOffset, future.highWatermark));
    this.#options.throttle.record(totalBytes(batches));
    this.#measureLag(state);
    if (future.logEndOffset === log.logEndOffset && future.damagedRanges.length === 0)
      this.#options.onCaughtUp(partition);
    else this.#setEnding(partition, future.logEndOffset >= upToOffset);
  }

  /**
   * A busy log grows during each read from disk, so the ends would never meet. A leader's last chunk comes from
   * the tail cache, with no wait. A follower has no such cache, and stops fetching for a round or two instead.
   */
  #setEnding(partition: Partition, isEnding: boolean): void {
    if (isEnding === (partition.moveEnding !== undefined)) return;
    const ending = isEnding ? deferred() : undefined;
    this.#followerReleases.get(partition)?.();
    if (ending) this.#followerReleases.set(partition, ending.resolve);
    else this.#followerReleases.delete(partition);
    partition.moveEnding = ending?.promise;
  }

  /** Retention may remove what is being read. The next round then starts the copy over, or goes round damage. */
  async #unlessOvertaken(read: Promise<Buffer[]>, log: Log, future: Log): Promise<Buffer[]> {
    try {
      return await read;
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      if (error.code === ErrorCode.CORRUPT_MESSAGE || future.logEndOffset < log.logStartOffset) return [];
      throw error;
    }
  }

  #measureLag(state: PartitionFetchState): void {
    state.lag = Math.max(state.partition.log.logEndOffset - this.logOf(state.partition).logEndOffset, 0);
  }
}
