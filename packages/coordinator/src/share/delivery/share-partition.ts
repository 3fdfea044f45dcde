import assert from 'node:assert/strict';
import { type Clock, type Logger, sleep, type Timer } from '@odradek/platform';
import { AcknowledgeType, ErrorCode, isRetriable, KafkaError, totalBytes } from '@odradek/protocol';
import { type Partition, type PartitionEvent, visibleEndOffset } from '@odradek/replication';
import type { DeadLetterWriter } from '../dead-letters/dead-letter-writer.ts';
import { DeliveryState, endOffsetOf, NO_START_OFFSET, type SharePartitionKey } from '../progress.ts';
import { sizeOf } from '../ranges.ts';
import type { DeliveryConfig } from '../settings.ts';
import type { Persister } from '../state/persister.ts';
import { NO_LOG_EPOCH, type ShareState } from '../state/transitions.ts';
import { acknowledge, type Acknowledgement } from './acknowledge.ts';
import { acquire, type AcquiredRecords, type AcquireLimits, nextFetchOffset } from './acquire.ts';
import {
  archive,
  type InFlight,
  isBusy,
  type Lock,
  nextDeadlineMs,
  releaseLocks,
  toStored,
} from './in-flight.ts';
import { bytesOf, findDivergence, locateBatches, ReadSizer, resetOffset } from './log-reader.ts';
import type { ShareCounts } from './share-metrics.ts';
import { StateWriter } from './state-writer.ts';

const { AVAILABLE, ARCHIVING } = DeliveryState;

/**
 * A leader that has been replaced, and does not know it yet, would hand out what its successor has seen accepted.
 * So it serves only fetches that arrive within this time of a write that was not fenced, and a successor waits it
 * out. While members acknowledge, their writes keep the lease alive at no cost.
 */
export const DELIVERY_LEASE_MS = 100;
/** Allows for clocks that run at different rates. */
const TAKEOVER_WAIT_MS = DELIVERY_LEASE_MS * 1.25;
const RETRY_MS = 100;

export interface SharePartitionContext {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly persister: Pick<Persister, 'run'>;
  readonly deadLetters: Pick<DeadLetterWriter, 'write'>;
  readonly counts: ShareCounts;
  readonly configOf: (groupId: string) => DeliveryConfig;
  readonly onClose: (sharePartition: SharePartition) => void;
}

export interface Claim extends AcquireLimits {
  readonly memberId: string;
  readonly arrivedAtMs: number;
  readonly maxBytes: number;
  /** The first batch of a response is sent whatever its size. */
  readonly isFirst: boolean;
  /** False once nobody would get the records. */
  readonly isWanted: () => boolean;
}

export interface Delivered {
  readonly records: readonly Buffer[];
  readonly acquiredRecords: readonly AcquiredRecords[];
}

/** One group's progress in one partition, on its leader: the I/O and the timers around the pure transitions. */
export class SharePartition {
  readonly key: SharePartitionKey;
  /** Set when it closes, for those that still refer to it. */
  closeReason: KafkaError | undefined;
  readonly #context: SharePartitionContext;
  readonly #partition: Partition;
  readonly #writer: StateWriter;
  readonly #readSizer = new ReadSizer();
  /** Each tells a session that there may be something to fetch. */
  readonly #wakers = new Set<() => void>();
  #leaderEpoch: number;
  #stateEpoch = -1;
  /** Undefined until it is loaded. */
  #inFlight: InFlight | undefined;
  #leaseEndMs = -Infinity;
  #lockTimer: { timer: Timer; deadlineMs: number } | undefined;
  #isReading = false;
  #isArchiving = false;

  constructor(context: SharePartitionContext, key: SharePartitionKey, partition: Partition) {
    this.key = key;
    this.#context = context;
    this.#partition = partition;
    this.#leaderEpoch = partition.leaderEpoch;
    this.#writer = new StateWriter({
      clock: context.clock,
      write: () => this.#write(),
      onStored: (sentAtMs) => this.#onStored(sentAtMs),
      onRefused: ({ message }) => {
        context.logger.info(
          { group: key.groupId },
          `Dropping the share partition ${partition.name}: ${message}`,
        );
        this.close();
      },
    });
    partition.watch(this);
    void this.#load();
  }

  get inFlight(): InFlight | undefined {
    return this.#inFlight;
  }

  attach(wake: () => void): void {
    this.#wakers.add(wake);
    // The group may have been empty, and its offsets reset. A write finds that out.
    if (this.#inFlight) void this.#writer.store();
  }

  detach(wake: () => void): void {
    this.#wakers.delete(wake);
    this.#closeIfUnused();
  }

  /** How much a fetch would find, up to `wantedBytes`. Throws KafkaError. */
  async availableBytes(wantedBytes: number): Promise<number> {
    const span = this.#nextSpan();
    if (!span) return 0;
    const { log } = this.#partition;
    const chunks = await log.read(span.fetchOffset, span.endOffset, wantedBytes, true);
    const lastOffset = locateBatches(log, chunks, 0).at(-1)?.lastOffset ?? Infinity;
    return lastOffset + 1 < span.endOffset ? wantedBytes : totalBytes(chunks);
  }

  /** Undefined unless there are records, and only the lease keeps them from a fetch that arrived then. */
  renewLease(arrivedAtMs: number): Promise<number> | undefined {
    return arrivedAtMs > this.#leaseEndMs && this.#nextSpan() ? this.#writer.store() : undefined;
  }

  /** Undefined if there is nothing now. The sessions are woken when that may have changed. Throws KafkaError. */
  acquire(claim: Claim): Promise<Delivered | undefined> | undefined {
    const span = this.#isReading ? undefined : this.#nextSpan();
    return span && claim.arrivedAtMs <= this.#leaseEndMs ? this.#readAndAcquire(span, claim) : undefined;
  }

  /** Takes effect at once, or throws a KafkaError. Resolves with NONE when that is stored. */
  acknowledge(memberId: string, acknowledgements: readonly Acknowledgement[]): Promise<number> {
    if (!this.#inFlight) throw new KafkaError(ErrorCode.INVALID_RECORD_STATE, 'No records are acquired.');
    this.#update(acknowledge(this.#inFlight, acknowledgements, this.#newLock(memberId), this.#config));
    const { acknowledged } = this.#context.counts;
    for (const each of acknowledgements)
      acknowledged[each.type] = (acknowledged[each.type] ?? 0) + sizeOf(each);
    const isOnlyRenewal = acknowledgements.every(({ type }) => type === AcknowledgeType.RENEW);
    return isOnlyRenewal ? Promise.resolve(ErrorCode.NONE) : this.#writer.store();
  }

  /** Resolves when the release is stored, or has failed to be. */
  release(memberId: string): Promise<number> | undefined {
    return this.#releaseLocks((lock) => lock.memberId === memberId);
  }

  onPartitionEvent(event: PartitionEvent): void {
    if (event === 'appended') return;
    const { leadership, leaderEpoch } = this.#partition;
    // With no epoch between, nobody else has led, and the members keep their locks.
    if (event === 'leadership-changed' && leadership && leaderEpoch <= this.#leaderEpoch + 1)
      this.#leaderEpoch = leaderEpoch;
    else if (event === 'leadership-changed' || event === 'dismissed') this.close();
    this.#wake();
  }

  /** Forgets all that is not stored. The next fetch loads the state anew, if this broker still leads. */
  close(reason = new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER)): void {
    if (this.closeReason) return;
    this.closeReason = reason;
    this.#inFlight = undefined;
    this.#lockTimer?.timer.cancel();
    this.#writer.close(reason.code);
    this.#partition.unwatch(this);
    this.#context.onClose(this);
    this.#wake();
  }

  get #config(): DeliveryConfig {
    return this.#context.configOf(this.key.groupId);
  }

  async #load(): Promise<void> {
    const { clock } = this.#context;
    while (!this.closeReason) {
      try {
        let state = await this.#read(NO_START_OFFSET);
        const hasBeenLed = state.startOffset !== NO_START_OFFSET && this.#leaderEpoch > 0;
        // The start is stored before any delivery, or `latest` would skip records after a failover.
        while (state.startOffset === NO_START_OFFSET)
          state = await this.#read(
            await resetOffset(this.#partition, this.#config.offsetReset, clock.nowMs()),
          );
        state = await this.#withoutLostRecords(state);
        if (hasBeenLed) await sleep(clock, TAKEOVER_WAIT_MS);
        this.#activate(state);
        return;
      } catch (error) {
        if (!(error instanceof KafkaError)) throw error;
        if (error.code === ErrorCode.FENCED_LEADER_EPOCH) this.close();
        else if (isRetriable(error.code)) await sleep(clock, RETRY_MS);
        else this.close(toLoadError(error));
      }
    }
  }

  async #read(startOffset: number): Promise<ShareState> {
    const operation = { kind: 'read', key: this.key, leaderEpoch: this.#leaderEpoch, startOffset } as const;
    const sentAtMs = this.#context.clock.monotonicMs();
    const state = await this.#context.persister.run(operation);
    assert(state, 'A read gives a state, or is refused');
    this.#leaseEndMs = sentAtMs + DELIVERY_LEASE_MS;
    return state;
  }

  /**
   * After an unclean election, new records take the offsets of lost ones. They must not inherit their states, or
   * they would never be delivered.
   */
  async #withoutLostRecords(state: ShareState): Promise<ShareState> {
    const { logger, persister } = this.#context;
    const { stateEpoch, logEpoch } = state;
    const leaderEpoch = this.#leaderEpoch;
    if (logEpoch === leaderEpoch || this.closeReason) return state;
    const endOffset = await findDivergence(this.#partition.log, logEpoch, endOffsetOf(state));
    if (endOffset === undefined) return state;
    logger.warn(
      { group: this.key.groupId },
      `${this.#partition.name} has lost records that the share group had seen: going back to offset ${endOffset}`,
    );
    const epochs = { stateEpoch, leaderEpoch, logEpoch };
    const kept = await persister.run({ kind: 'truncate', key: this.key, ...epochs, endOffset });
    assert(kept, 'A truncation gives a state, or is refused');
    return kept;
  }

  #activate({ stateEpoch, startOffset, batches }: ShareState): void {
    if (this.closeReason) return;
    this.#stateEpoch = stateEpoch;
    this.#update({ startOffset, batches });
  }

  #write(): Promise<unknown> {
    assert(this.#inFlight, 'Only a loaded state is written');
    const { persister, counts } = this.#context;
    counts.stateWrites += 1;
    // A group may have been reset to an offset that the log has yet to reach.
    const isInLog = this.#inFlight.startOffset <= this.#partition.log.logEndOffset;
    const leaderEpoch = this.#leaderEpoch;
    const epochs = {
      stateEpoch: this.#stateEpoch,
      leaderEpoch,
      logEpoch: isInLog ? leaderEpoch : NO_LOG_EPOCH,
    };
    return persister.run({ kind: 'write', key: this.key, ...epochs, ...toStored(this.#inFlight) });
  }

  #onStored(sentAtMs: number): void {
    this.#leaseEndMs = sentAtMs + DELIVERY_LEASE_MS;
    this.#wake();
    this.#closeIfUnused();
  }

  /** What the log has that may be acquired. Records that retention has deleted are archived on the way. */
  #nextSpan(): { fetchOffset: number; endOffset: number } | undefined {
    if (!this.#inFlight) return undefined;
    const { log } = this.#partition;
    const config = this.#config;
    let fetchOffset = nextFetchOffset(this.#inFlight, config);
    if (fetchOffset !== undefined && fetchOffset < log.logStartOffset) {
      const deleted = { firstOffset: fetchOffset, lastOffset: log.logStartOffset - 1 };
      this.#update(archive(this.#inFlight, [deleted], AVAILABLE));
      void this.#writer.store();
      fetchOffset = nextFetchOffset(this.#inFlight, config);
    }
    const endOffset = visibleEndOffset(log, config.isolationLevel);
    return fetchOffset !== undefined && fetchOffset < endOffset ? { fetchOffset, endOffset } : undefined;
  }

  /** One fetch reads at a time, since another would only read the same records. */
  async #readAndAcquire(
    { fetchOffset, endOffset }: { fetchOffset: number; endOffset: number },
    claim: Claim,
  ): Promise<Delivered | undefined> {
    const { log, hostedTopic } = this.#partition;
    const config = this.#config;
    const wantedBytes = this.#readSizer.bytesFor(Math.min(claim.maxRecords, config.maxRecordLocks));
    this.#isReading = true;
    let chunks: readonly Buffer[] | undefined;
    try {
      chunks = await log.read(fetchOffset, endOffset, Math.min(claim.maxBytes, wantedBytes), claim.isFirst);
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      if (fetchOffset >= log.logStartOffset) throw new KafkaError(this.#partition.errorForReader(error.code));
    } finally {
      this.#isReading = false;
      // A read that found nothing would find nothing again.
      if (chunks?.length !== 0 || !claim.isFirst) this.#wake();
    }
    // Records that were deleted while they were being read may have left the index of aborted ones too.
    if (!chunks || !this.#inFlight || !claim.isWanted() || fetchOffset < log.logStartOffset) return undefined;
    const logBatches = locateBatches(log, chunks, config.isolationLevel);
    if (logBatches.length === 0) return undefined;
    this.#readSizer.note(logBatches);
    const { startOffset } = this.#inFlight;
    const lock = this.#newLock(claim.memberId);
    const { inFlight, acquired } = acquire(this.#inFlight, { fetchOffset, logBatches }, lock, claim, config);
    this.#update(inFlight);
    if (inFlight.startOffset > startOffset) void this.#writer.store();
    if (acquired.length === 0) return undefined;
    const records = bytesOf(logBatches, acquired);
    hostedTopic.bytesOut += totalBytes(records);
    return { records, acquiredRecords: acquired };
  }

  #newLock(memberId: string): Lock {
    return { memberId, deadlineMs: this.#context.clock.monotonicMs() + this.#config.lockDurationMs };
  }

  #releaseLocks(isOver: (lock: Lock) => boolean): Promise<number> | undefined {
    const inFlight = this.#inFlight && releaseLocks(this.#inFlight, isOver, this.#config);
    if (!inFlight || inFlight === this.#inFlight) return undefined;
    this.#update(inFlight);
    return this.#writer.store();
  }

  #update(inFlight: InFlight): void {
    this.#inFlight = inFlight;
    this.#watchLocks(inFlight);
    if (!this.#isArchiving && inFlight.batches.some(({ deliveryState }) => deliveryState === ARCHIVING))
      void this.#writeDeadLetters();
    this.#wake();
  }

  /** Acknowledgements leave the timer alone, so it may fire with nothing to do. */
  #watchLocks(inFlight: InFlight): void {
    const { clock, counts } = this.#context;
    const deadlineMs = nextDeadlineMs(inFlight);
    if (deadlineMs >= (this.#lockTimer?.deadlineMs ?? Infinity)) return;
    this.#lockTimer?.timer.cancel();
    const timer = clock.schedule(Math.max(Math.ceil(deadlineMs - clock.monotonicMs()), 0), () => {
      this.#lockTimer = undefined;
      const nowMs = Math.max(clock.monotonicMs(), deadlineMs);
      const isExpired = (lock: Lock): boolean => lock.deadlineMs <= nowMs;
      for (const batch of this.#inFlight?.batches ?? [])
        if (batch.lock && isExpired(batch.lock)) counts.expiredLocks += sizeOf(batch);
      void this.#releaseLocks(isExpired);
      if (this.#inFlight) this.#watchLocks(this.#inFlight);
    });
    this.#lockTimer = { timer, deadlineMs };
  }

  /** The decision is stored first, so that a record with a dead letter is never delivered again. */
  async #writeDeadLetters(): Promise<void> {
    const { clock, deadLetters } = this.#context;
    this.#isArchiving = true;
    for (;;) {
      const dead = this.#inFlight?.batches.filter(({ deliveryState }) => deliveryState === ARCHIVING) ?? [];
      if (dead.length === 0) break;
      if ((await this.#writer.store()) !== ErrorCode.NONE) continue;
      const done = await deadLetters.write(this.key.groupId, this.#partition, dead, this.#config);
      if (done.length === 0) await sleep(clock, RETRY_MS);
      else if (this.#inFlight) this.#update(archive(this.#inFlight, done, ARCHIVING));
    }
    this.#isArchiving = false;
    void this.#writer.store();
  }

  #closeIfUnused(): void {
    const isNeeded =
      this.#wakers.size > 0 || !this.#writer.isIdle || (this.#inFlight && isBusy(this.#inFlight));
    if (!isNeeded) this.close();
  }

  #wake(): void {
    for (const wake of this.#wakers) wake();
  }
}

/** Kafka's code, on which clients warn and fetch again. */
function toLoadError(error: KafkaError): KafkaError {
  if (error.code !== ErrorCode.GROUP_ID_NOT_FOUND) return error;
  return new KafkaError(
    ErrorCode.UNKNOWN_SERVER_ERROR,
    'The share group has not been assigned this partition.',
  );
}
