import { asBuffer } from '@odradek/platform';
import { batchLastOffset, splitBatches } from '@odradek/protocol';
import { type CompactionState, describeRanges, type Log, rangeAt, withRange } from '@odradek/storage';
import { areBatchesIntact } from '../batches.ts';
import type { ReplicationContext } from '../context.ts';
import { NO_EPOCH } from '../partition/divergence.ts';
import { mayContinue } from '../partition/horizon.ts';
import type { Partition, RepairState } from '../partition/partition.ts';
import { ReadReplica, type ReadReplicaResponse } from '../peer-messages.ts';
import { askPeer } from '../peer-requests.ts';
import { standInBatch } from './lost-records.ts';

const PEER_TIMEOUT_MS = 5000;
/** Each fresh start copies much again, so they come ever more slowly, up to this many back-offs apart. */
const MAX_BACKOFFS = 64;

/** One run of one broker, whose drop counts therefore compare. */
interface Source {
  readonly brokerId: number;
  readonly incarnationId: string;
  readonly compaction: CompactionState;
}

/**
 * Chooses where a future log's next batches come from: from the current log, or from another replica where that
 * is damaged. So a repair is a move within one directory, and the damaged log goes only once its copy is whole.
 */
export class LogCopy {
  /** No step is due before this time. */
  resumeAtMs = 0;
  readonly #context: ReplicationContext;
  readonly #partition: Partition;
  readonly #future: Log;
  #lastSource: Source | undefined;
  /** The least among the sources so far. */
  #cleanedOffset = 0;
  /** The replica that a fresh start was made for. */
  #firstBrokerId: number | undefined;
  #freshStarts = 0;

  constructor(context: ReplicationContext, partition: Partition, future: Log) {
    this.#context = context;
    this.#partition = partition;
    this.#future = future;
  }

  /** For the check that the copy has not diverged. A damaged log may not know the epochs of what a peer gave. */
  get lastOwnEpoch(): number {
    const isFromPeer = this.#lastSource !== undefined && this.#lastSource.brokerId !== this.#context.brokerId;
    return isFromPeer ? NO_EPOCH : (this.#future.lastBatchEpoch ?? NO_EPOCH);
  }

  /** Whether the next batches come from the current log. If so, it is now the source. */
  takeOwnLog(): boolean {
    const { log } = this.#partition;
    const offset = this.#future.logEndOffset;
    if (this.#future.damagedRanges.length > 0) return this.#startOver(undefined);
    if (log.damagedRanges.length === 0) {
      return this.#take(this.#ownSource) || this.#startOver(undefined);
    }
    // A peer that was left below its horizon could not be gone back to.
    const isBoundToPeer =
      this.#firstBrokerId !== undefined && offset < (this.#lastSource?.compaction.horizonOffset ?? Infinity);
    return !isBoundToPeer && !rangeAt(log.damagedRanges, offset) && this.#take(this.#ownSource);
  }

  /** Empty if there are none to be had now. `isCurrent` fails once the copy has been called off. */
  async readElsewhere(maxBytes: number, isCurrent: () => boolean): Promise<Buffer[]> {
    const { log, state } = this.#partition;
    const { brokerId: ownId, metadataCache } = this.#context;
    const fromOffset = this.#future.logEndOffset;
    if (log.damagedRanges.length === 0) return [];
    const request = { topicId: log.topicId, partition: log.partition, fromOffset, maxBytes };
    const preferredId = this.#lastSource?.brokerId ?? this.#firstBrokerId;
    const peerIds = state.replicas.filter((id) => id !== ownId);
    let lostEndOffset = rangeAt(log.damagedRanges, fromOffset)?.endOffset;
    let freshSourceId = lostEndOffset === undefined ? ownId : undefined;
    let isAnyoneAway = false;
    let shorterCount = 0;
    for (const brokerId of peerIds.toSorted(
      (a, b) => Number(b === preferredId) - Number(a === preferredId),
    )) {
      const broker = metadataCache.broker(brokerId);
      const lastBatchEpoch = log.lastBatchEpoch ?? NO_EPOCH;
      const answer = await askPeer(
        this.#context,
        broker,
        ReadReplica,
        { ...request, lastBatchEpoch },
        PEER_TIMEOUT_MS,
      );
      if (!isCurrent() || this.#future.logEndOffset !== fromOffset) return [];
      if (answer?.kind === 'lacking') {
        if (answer.endOffset === undefined) shorterCount++;
        lostEndOffset &&= Math.min(lostEndOffset, answer.endOffset ?? Infinity);
        continue;
      }
      const batches = answer?.kind === 'batches' ? sharedBatches(log, answer) : [];
      if (!broker || answer?.kind !== 'batches' || batches.length === 0) isAnyoneAway = true;
      else if (this.#take({ brokerId, incarnationId: broker.incarnationId, compaction: answer.compaction })) {
        this.#report('copying');
        // After a crash only the copy itself would know of this horizon.
        if (fromOffset < answer.compaction.horizonOffset) await this.#future.whenStartOffsetStored();
        return batches;
      } else freshSourceId ??= brokerId;
    }
    const isHandingOver =
      lostEndOffset !== undefined &&
      shorterCount === peerIds.length &&
      this.#partition.giveUpUnreplicatedTail(fromOffset);
    return this.#withoutPeers(lostEndOffset, freshSourceId, isAnyoneAway || isHandingOver);
  }

  /** Call it instead of copying while the directory could not hold the copy. */
  awaitRoom(): void {
    this.#report('no-room');
    this.#backOff(1);
  }

  get #ownSource(): Source {
    const { brokerId, incarnationId } = this.#context.credentials;
    return { brokerId, incarnationId, compaction: this.#partition.log.compaction };
  }

  /** Returns false if the copy could then hold a record without the tombstone or marker that cancels it. */
  #take(source: Source): boolean {
    const future = this.#future;
    const isEmpty = future.logEndOffset === future.logStartOffset;
    const last = this.#lastSource?.incarnationId === source.incarnationId ? this.#lastSource : undefined;
    const copied = { dropCount: last?.compaction.dropCount, cleanedOffset: this.#cleanedOffset };
    if (!isEmpty && !mayContinue(copied, future.logEndOffset, source.compaction)) return false;
    const { cleanedOffset, horizonOffset } = source.compaction;
    this.#cleanedOffset = isEmpty ? cleanedOffset : Math.min(this.#cleanedOffset, cleanedOffset);
    this.#lastSource = source;
    future.raiseHorizon(horizonOffset);
    return true;
  }

  /** `freshSourceId` has the batches, but can give them only to a copy that began with it. */
  #withoutPeers(
    lostEndOffset: number | undefined,
    freshSourceId: number | undefined,
    isAnyoneAway: boolean,
  ): Buffer[] {
    const partition = this.#partition;
    const offset = this.#future.logEndOffset;
    const accepted = partition.leadership && rangeAt(partition.acceptedLosses, offset);
    if (lostEndOffset === undefined && this.#take(this.#ownSource)) {
      this.#firstBrokerId = undefined;
    } else if (accepted && lostEndOffset !== undefined) {
      const endOffset = Math.min(lostEndOffset, accepted.endOffset);
      const batch = standInBatch(
        partition.log,
        this.#future,
        endOffset,
        this.#context.platform.clock.nowMs(),
      );
      const givenUp = { startOffset: offset, endOffset: batchLastOffset(batch) + 1 };
      partition.givenUpRanges = withRange(partition.givenUpRanges, givenUp);
      return [batch];
    } else if (freshSourceId === undefined) {
      this.#report(isAnyoneAway ? 'waiting' : 'lost');
      this.#backOff(1);
    } else {
      this.#startOver(freshSourceId === this.#context.brokerId ? undefined : freshSourceId);
      if (this.#freshStarts > partition.state.replicas.length)
        this.#report(isAnyoneAway ? 'waiting' : 'lost');
      this.#backOff(Math.min(2 ** this.#freshStarts++ - 1, MAX_BACKOFFS));
    }
    return [];
  }

  #startOver(firstBrokerId: number | undefined): false {
    this.#future.truncateFullyAndStartAt(this.#partition.log.logStartOffset);
    this.#partition.givenUpRanges = [];
    this.#firstBrokerId = firstBrokerId;
    this.#lastSource = undefined;
    return false;
  }

  #backOff(count: number): void {
    const { platform, settings } = this.#context;
    this.resumeAtMs = platform.clock.monotonicMs() + count * settings.replicaFetchBackoffMs;
  }

  #report(repairState: RepairState): void {
    const partition = this.#partition;
    const hasChanged = partition.repairState !== repairState;
    partition.repairState = repairState;
    if (!hasChanged || repairState === 'copying') return;
    const ranges = describeRanges(partition.log.damagedRanges);
    const reason = {
      waiting: 'no replica within reach has them all',
      lost: 'no replica has them all. To give them up, run odradek repair --accept-loss',
      'no-room': `${partition.log.directory} has no room for a second copy of the log`,
    }[repairState];
    this.#context.platform.logger.warn(`Cannot repair offsets ${ranges} of ${partition.name}: ${reason}`);
  }
}

/** Two logs that both have an epoch are equal until it ends in either. */
function sharedBatches(
  log: Log,
  { sharedEpoch, payload }: ReadReplicaResponse & { kind: 'batches' },
): Buffer[] {
  const bytes = asBuffer(payload[0] ?? new Uint8Array());
  const own =
    sharedEpoch.leaderEpoch === NO_EPOCH
      ? { leaderEpoch: NO_EPOCH, endOffset: log.logEndOffset }
      : log.endOffsetForEpoch(sharedEpoch.leaderEpoch);
  if (own.leaderEpoch !== sharedEpoch.leaderEpoch || !areBatchesIntact(bytes)) return [];
  return [...splitBatches(bytes)].filter((batch) => batchLastOffset(batch) < own.endOffset);
}
