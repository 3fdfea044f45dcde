import assert from 'node:assert/strict';
import type { Timer } from '@odradek/platform';
import { RpcError } from '@odradek/rpc';
import type { Log } from '@odradek/storage';
import type { ReplicationSettings } from '../context.ts';
import type { ReceivedAnswer } from '../fetch-encoding.ts';
import { NO_EPOCH } from '../partition/divergence.ts';
import type { Partition } from '../partition/partition.ts';
import type {
  BehindHorizon,
  FetchSettings,
  Refusal,
  ReplicaFetchRequest,
  SlotData,
  SlotPosition,
} from '../peer-messages.ts';
import type { Throttle } from '../throttle.ts';
import {
  AbstractFetcherThread,
  type FetcherThreadOptions,
  type PartitionFetchState,
} from './abstract-fetcher-thread.ts';
import type { FetcherWorker } from './fetcher-worker.ts';
import { LeaderLink } from './leader-link.ts';
import { SessionChanges, type Slot } from './session-changes.ts';

const FIRST_REDIAL_DELAY_MS = 2;
/** Half of what a message between brokers can hold. A longer response would close the connection each time. */
const MAX_RESPONSE_BYTES = 128 * 1024 * 1024;

export interface ReplicaFetcherOptions extends FetcherThreadOptions {
  readonly worker: FetcherWorker;
  readonly throttle: Throttle;
  readonly nextSlotId: () => number;
  /** A copy in another directory must be cut back too. */
  readonly onTruncated: (partition: Partition) => void;
}

/** Follows one leader. This half fetches and appends on the main thread; its worker receives and checks CRCs. */
export class ReplicaFetcherThread extends AbstractFetcherThread {
  readonly #options: ReplicaFetcherOptions;
  #link: LeaderLink | undefined;
  #session: SessionChanges | undefined;
  #sentSettings: ReplicationSettings | undefined;
  #isInterruptible = false;
  #redialDelayMs = 0;
  readonly #delayed = new Set<Slot>();
  #delayTimer: Timer | undefined;

  constructor(options: ReplicaFetcherOptions) {
    super('ReplicaFetcherThread', options);
    this.#options = options;
  }

  override initiateShutdown(): void {
    super.initiateShutdown();
    this.#endSession();
  }

  protected override async doWork(): Promise<void> {
    try {
      await this.#runSession();
    } catch (error) {
      this.#endSession();
      const { exitError } = this.#options.worker;
      if (exitError || !(error instanceof RpcError)) throw exitError ?? error;
      if (this.isRunning && this.#redialDelayMs === 0) {
        this.logger.info(`Cannot fetch from broker ${this.sourceBroker.id}: ${error.message}`);
      }
      const doubledMs = Math.max(this.#redialDelayMs * 2, FIRST_REDIAL_DELAY_MS);
      this.#redialDelayMs = Math.min(doubledMs, this.context.settings.replicaFetchBackoffMs);
      await this.pause(this.#redialDelayMs);
    }
  }

  protected override logOf(partition: Partition): Log {
    return partition.log;
  }

  protected override onPartitionAdded(state: PartitionFetchState): void {
    this.#session?.add(state);
    this.#interrupt();
  }

  protected override onPartitionRemoved(state: PartitionFetchState): void {
    this.#session?.remove(state);
    this.#interrupt();
  }

  protected override truncate(partition: Partition, offset: number): void {
    super.truncate(partition, offset);
    this.#options.onTruncated(partition);
  }

  async #runSession(): Promise<void> {
    const { id: brokerId, incarnationId, replicationEndpoint: address } = this.sourceBroker;
    const { platform, credentials, settings } = this.context;
    const timeoutMs = settings.replicaSocketTimeoutMs;
    const leader = { address, credentials, brokerId, incarnationId, timeoutMs };
    const link = (this.#link = new LeaderLink(platform, this.#options.worker, leader));
    this.fetchRate.mark();
    await link.opened;
    const session = (this.#session = new SessionChanges(this.#options.nextSlotId));
    for (const state of this.states.values()) session.add(state);
    while (this.isRunning) {
      const request = this.#buildRequest(session);
      const { replicaSocketTimeoutMs, replicaFetchWaitMaxMs } = this.context.settings;
      this.fetchRate.mark();
      this.#isInterruptible = true;
      const response = await link.fetch(request, replicaSocketTimeoutMs + replicaFetchWaitMaxMs);
      this.#isInterruptible = false;
      this.#redialDelayMs = 0;
      this.#processResponse(session, response);
    }
  }

  #endSession(): void {
    this.#link?.close();
    this.#delayTimer?.cancel();
    this.#delayed.clear();
    this.#link = this.#session = this.#sentSettings = this.#delayTimer = undefined;
  }

  #interrupt(): void {
    if (this.#isInterruptible) this.#link?.interrupt();
    this.#isInterruptible = false;
  }

  #buildRequest(session: SessionChanges): ReplicaFetchRequest {
    const positions = [];
    for (const slot of session.moved) {
      try {
        const position = this.#positionOf(slot);
        if (position) positions.push(position);
      } catch (error) {
        this.fail(slot.state, error);
      }
    }
    session.moved.clear();
    const membership = session.takeMembership();
    if (this.#sentSettings !== this.context.settings)
      return { positions, changes: { settings: this.#fetchSettings(), ...membership } };
    return { positions, changes: membership };
  }

  #fetchSettings(): FetchSettings {
    const settings = (this.#sentSettings = this.context.settings);
    return {
      brokerEpoch: this.context.brokerEpoch,
      maxWaitMs: settings.replicaFetchWaitMaxMs,
      minBytes: settings.replicaFetchMinBytes,
      // Any limit above zero lets the first batch through.
      partitionMaxBytes: Math.max(settings.replicaFetchMaxBytes, 1),
      responseMaxBytes: Math.min(Math.max(settings.replicaFetchResponseMaxBytes, 1), MAX_RESPONSE_BYTES),
    };
  }

  /** Undefined if it must wait. A position acknowledges records, so it waits until they are written. */
  #positionOf(slot: Slot): SlotPosition | undefined {
    const { partition, lag, dropCount } = slot.state;
    const { log } = partition;
    const obstacle = log.writtenEndOffset < log.logEndOffset ? log.whenWritten() : partition.moveEnding;
    if (obstacle) {
      this.#moveAfter(slot, obstacle);
      return undefined;
    }
    const delayMs = partition.isFollowerThrottled && lag > 0 ? this.#options.throttle.delayMs() : 0;
    if (delayMs > 0) {
      this.#delay(slot, delayMs);
      return undefined;
    }
    return {
      slot: slot.id,
      fetchOffset: log.logEndOffset,
      lastFetchedEpoch: log.lastBatchEpoch ?? NO_EPOCH,
      logStartOffset: slot.storedLogStartOffset,
      dropCount,
    };
  }

  /** Refusals come first: a slot whose records are corrupt has data as well. */
  #processResponse(session: SessionChanges, response: ReceivedAnswer): void {
    const refused = response.refusals && new Map(response.refusals.map((refusal) => [refusal.slot, refusal]));
    for (const refusal of refused?.values() ?? []) {
      this.#withSlot(session.slot(refusal.slot), (slot) => this.#processRefusal(slot, refusal));
    }
    let isWritten = true;
    for (const data of response.data) {
      const slot = session.slot(data.slot);
      if (!slot || refused?.has(data.slot)) continue;
      const { log } = slot.state.partition;
      this.#withSlot(slot, () => this.#processData(slot, data, data.records));
      isWritten &&= log.writtenEndOffset === log.logEndOffset;
    }
    // A follower's log holds on to a batch only until it has written it.
    if (isWritten) this.context.platform.freeMemory(response.message);
  }

  #withSlot(slot: Slot | undefined, process: (slot: Slot) => void): void {
    if (!slot || !this.isRunning) return;
    assert(!slot.state.partition.leadership, 'A leader takes nothing from a fetcher');
    try {
      process(slot);
    } catch (error) {
      this.fail(slot.state, error);
    }
  }

  #processData(slot: Slot, { highWatermark, logStartOffset }: SlotData, records: Buffer): void {
    const { partition } = slot.state;
    const { log } = partition;
    if (records.length > 0) {
      log.appendAsFollower(records);
      log.writeNow();
      // A batch that straddles the start of an empty log moves that start back.
      slot.storedLogStartOffset = Math.min(slot.storedLogStartOffset, log.logStartOffset);
      this.#session?.moved.add(slot);
      this.context.counters.replicationBytesIn += records.length;
    }
    partition.followHighWatermark(highWatermark);
    slot.state.lag = Math.max(highWatermark - log.logEndOffset, 0);
    if (partition.isFollowerThrottled) {
      if (slot.state.lag > 0) this.#options.throttle.record(records.length);
      else this.#options.throttle.recordUnthrottled(records.length);
    }
    const startOffset = Math.min(logStartOffset, log.highWatermark);
    if (startOffset > slot.storedLogStartOffset) {
      log.advanceLogStartOffset(startOffset);
      const stored = log.whenStartOffsetStored().then(() => void (slot.storedLogStartOffset = startOffset));
      this.#moveAfter(slot, stored);
    }
  }

  #processRefusal(slot: Slot, refusal: Refusal): void {
    const { partition } = slot.state;
    switch (refusal.kind) {
      case 'diverged':
      case 'out-of-range':
      case 'behind-horizon':
        if (refusal.kind === 'behind-horizon') this.#startOver(slot.state, refusal);
        else this.reconcile(partition, refusal);
        slot.storedLogStartOffset = Math.min(slot.storedLogStartOffset, partition.log.logStartOffset);
        this.#session?.moved.add(slot);
        return;
      case 'fenced':
        // The push with the newer epoch is on its way here too.
        this.fail(slot.state);
        return;
      case 'corrupt':
      case 'unreadable':
        this.logger.error(
          `The leader's records of ${partition.name} from offset ${partition.log.logEndOffset} are ${refusal.kind}`,
        );
        this.#delay(slot, this.context.settings.replicaFetchBackoffMs);
    }
  }

  #startOver(state: PartitionFetchState, { logStartOffset, horizonOffset, dropCount }: BehindHorizon): void {
    const { log, name } = state.partition;
    if (log.logEndOffset > log.logStartOffset) {
      this.logger.warn(
        `${name} ends at ${log.logEndOffset}, and its leader has dropped tombstones up to ${horizonOffset}; copying it afresh`,
      );
    }
    // The log takes no write until this is stored.
    log.truncateFullyAndStartAt(logStartOffset);
    log.raiseHorizon(horizonOffset);
    state.dropCount = dropCount;
    this.#options.onTruncated(state.partition);
  }

  #moveAfter(slot: Slot, work: Promise<void>): void {
    const { log } = slot.state.partition;
    work.then(
      () => this.#move(slot),
      // A log that has moved to another directory meanwhile has not failed.
      (error: unknown) =>
        log === slot.state.partition.log ? this.fail(slot.state, error) : this.#move(slot),
    );
  }

  #move(slot: Slot): void {
    if (this.#session?.slot(slot.id) !== slot) return;
    this.#session.moved.add(slot);
    this.#interrupt();
  }

  /** The delayed slots share one timer, so a slot may try again early. */
  #delay(slot: Slot, delayMs: number): void {
    this.#delayed.add(slot);
    this.#delayTimer ??= this.context.platform.clock.schedule(delayMs, () => {
      this.#delayTimer = undefined;
      for (const each of this.#delayed) this.#move(each);
      this.#delayed.clear();
    });
  }
}
