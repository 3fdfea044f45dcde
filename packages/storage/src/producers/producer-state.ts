import {
  batchBaseOffset,
  batchBaseSequence,
  batchLastOffset,
  batchLastSequence,
  batchMaxTimestamp,
  batchProducerEpoch,
  batchProducerId,
  batchRecordCount,
  ErrorCode,
  isControlBatch,
  isTransactionalBatch,
  KafkaError,
  readMarker,
  type TransactionMarker,
} from '@odradek/protocol';
import type { ActiveProducer, VerificationGuard } from '../log.ts';
import type { AbortedIndex } from './aborted-index.ts';
import { FirstSequences, type Offer } from './first-sequences.ts';
import {
  enterEpoch,
  findOriginal,
  newProducer,
  NONE,
  remember,
  requireEpoch,
  requireSequence,
  type Producer,
} from './producer.ts';
import type { ProducerSnapshot } from './snapshot-format.ts';
import { UnstableTransactions } from './unstable-transactions.ts';

const MAX_EPOCH = 32_767;

/** In version 2 of transactions, a marker has the epoch of the transaction after the one that it ends. */
const bumpsEpoch = ({ transactionVersion = 0 }: TransactionMarker): boolean => transactionVersion >= 2;

/** The producers of one partition and their transactions. All of it follows from the log's batches, in order. */
export class ProducerState {
  readonly aborted: AbortedIndex;
  #producers = new Map<number, Producer>();
  // Most partitions never see a transaction, so these are made on first use.
  #unstable: UnstableTransactions | undefined;
  #firstSequences: FirstSequences | undefined;
  #lastOffset = NONE;
  /** The latest marker of any producer that has expired. */
  #forgottenMarkerOffset = NONE;

  constructor(aborted: AbortedIndex) {
    this.aborted = aborted;
  }

  get size(): number {
    return this.#producers.size;
  }

  get hasSeenTransactions(): boolean {
    return this.#unstable !== undefined;
  }

  /** No batch beyond it has left a trace here. */
  get lastOffset(): number {
    return this.#lastOffset;
  }

  /** When the open transaction that has been silent for longest last wrote. Infinity if none is open. */
  get oldestTransactionSeenMs(): number {
    return (this.#unstable?.open ?? []).reduce(
      (oldest, { producerId }) => Math.min(oldest, this.#producers.get(producerId)?.lastSeenMs ?? Infinity),
      Infinity,
    );
  }

  lastStableOffset(highWatermark: number): number {
    return this.#unstable?.lastStableOffset(highWatermark) ?? highWatermark;
  }

  noteHighWatermark(highWatermark: number): void {
    this.#unstable?.forgetMarkersBelow(highWatermark);
  }

  hasOpenTransaction(producerId: number, epoch: number): boolean {
    return this.#isInTransaction(producerId) && this.#producers.get(producerId)?.epoch === epoch;
  }

  /** The producer waits for its transaction to be verified, with a batch that starts at this sequence. */
  noteOffer(producerId: number, offer: Offer): void {
    if (offer.sequence < 0 || this.#nextSequence(producerId, offer.epoch) !== NONE) return;
    (this.#firstSequences ??= new FirstSequences()).add(producerId, offer);
  }

  /** Returns the original if the batch repeats one, and throws if it may not be appended. */
  check(
    batch: Buffer,
    isLogUnwritten: boolean,
    guard: VerificationGuard | undefined,
  ): ReturnType<typeof findOriginal> {
    const producerId = batchProducerId(batch);
    if (producerId < 0) return undefined;
    const epoch = batchProducerEpoch(batch);
    const sequence = batchBaseSequence(batch);
    const producer = this.#producers.get(producerId);
    requireEpoch(producerId, producer, epoch);
    // Only a coordinator's batches come without a sequence.
    const isSequenced = sequence >= 0;
    if (isSequenced && producer?.epoch === epoch) {
      const original = findOriginal(producer, sequence, batchLastSequence(batch));
      // One from before a marker is no part of this transaction. A client that takes back the sequences of a
      // failed send, and aborts, would be told that its next records are stored.
      if (original && original.lastOffset > producer.lastMarkerOffset) return original;
    }
    if (isTransactionalBatch(batch)) {
      if (!this.hasOpenTransaction(producerId, epoch)) this.#requireGuard(producerId, guard);
    } else if (this.#isInTransaction(producerId)) {
      const message = `Producer ${producerId} has a transaction open, and sent a batch that is not part of it`;
      throw new KafkaError(ErrorCode.INVALID_TXN_STATE, message);
    }
    if (!isSequenced) return undefined;
    // A stranger's state may have expired, unless nothing was ever written: then its first batch was overtaken.
    // Nor can state expire within an epoch that lasts for one transaction.
    const nextSequence = isLogUnwritten ? 0 : this.#nextSequence(producerId, epoch);
    requireSequence(producerId, sequence, guard?.hasOwnEpoch ? Math.max(nextSequence, 0) : nextSequence);
    requireSequence(producerId, sequence, this.#firstSequences?.get(producerId, epoch) ?? NONE);
    return undefined;
  }

  /** Throws if the marker comes from a producer or a coordinator that has been replaced. */
  checkMarker(marker: TransactionMarker): void {
    const { producerId, producerEpoch, coordinatorEpoch } = marker;
    const producer = this.#producers.get(producerId);
    requireEpoch(producerId, producer, producerEpoch);
    if (
      bumpsEpoch(marker) &&
      producerEpoch < MAX_EPOCH &&
      this.hasOpenTransaction(producerId, producerEpoch)
    ) {
      const message = `A marker for producer ${producerId} is for the transaction before that of epoch ${producerEpoch}`;
      throw new KafkaError(ErrorCode.INVALID_PRODUCER_EPOCH, message);
    }
    if (!producer || coordinatorEpoch >= producer.coordinatorEpoch) return;
    throw new KafkaError(
      ErrorCode.TRANSACTION_COORDINATOR_FENCED,
      `A marker for producer ${producerId} has coordinator epoch ${coordinatorEpoch}, after one with ${producer.coordinatorEpoch}`,
    );
  }

  /** For a marker that has just been recorded: its batch does not say of which version it is. */
  noteMarkerVersion(marker: TransactionMarker): void {
    const producer = this.#producers.get(marker.producerId);
    if (producer && bumpsEpoch(marker)) producer.bumpingMarkerOffset = producer.lastMarkerOffset;
  }

  /** Takes note of a stamped batch, without judging it. */
  record(batch: Buffer, seenMs: number): void {
    const producerId = batchProducerId(batch);
    if (producerId < 0) return;
    const epoch = batchProducerEpoch(batch);
    let producer = this.#producers.get(producerId);
    if (!producer) this.#producers.set(producerId, (producer = newProducer(epoch)));
    enterEpoch(producer, epoch);
    producer.lastTimestamp = batchMaxTimestamp(batch);
    producer.lastSeenMs = seenMs;
    this.#lastOffset = batchLastOffset(batch);
    this.#firstSequences?.forget(producerId);
    if (isControlBatch(batch)) this.#recordMarker(producer, batch);
    else this.#recordData(producerId, producer, batch);
  }

  describe(): ActiveProducer[] {
    return Array.from(this.#producers, ([producerId, producer]) => ({
      producerId,
      producerEpoch: producer.epoch,
      lastSequence: producer.batches.at(-1)?.lastSequence ?? NONE,
      lastTimestamp: producer.lastTimestamp,
      coordinatorEpoch: producer.coordinatorEpoch,
      currentTxnStartOffset: this.#unstable?.firstOffsetOf(producerId) ?? NONE,
    }));
  }

  /**
   * Where the batch ends that has each producer's last committed sequence: a later one may yet be truncated.
   * Failing that, its last marker, which has its epoch.
   */
  lastOffsetsToKeep(highWatermark: number): number[] {
    return Array.from(
      this.#producers.values(),
      ({ batches, lastMarkerOffset }) =>
        batches.findLast((batch) => batch.lastOffset < highWatermark)?.lastOffset ?? lastMarkerOffset,
    );
  }

  /** Forgets the producers that have been silent since `cutoffMs`, unless they have a transaction open. */
  expire(cutoffMs: number): void {
    this.#firstSequences?.expire(cutoffMs);
    for (const [producerId, { lastSeenMs, lastMarkerOffset }] of this.#producers) {
      if (lastSeenMs > cutoffMs || this.#isInTransaction(producerId)) continue;
      this.#producers.delete(producerId);
      this.#forgottenMarkerOffset = Math.max(this.#forgottenMarkerOffset, lastMarkerOffset);
    }
  }

  /** It shares this state's objects, so encode it at once. */
  snapshot(): ProducerSnapshot {
    return {
      lastOffset: this.#lastOffset,
      producers: this.#producers,
      openTransactions: this.#unstable?.open ?? [],
      uncommittedMarkers: this.#unstable?.markers ?? [],
      aborted: this.aborted.contents,
    };
  }

  /** Takes the snapshot's objects over. Returns false, having changed nothing, if its index files are not whole. */
  restore(snapshot: ProducerSnapshot, abortedNeededFromOffset: number, nowMs: number): boolean {
    const { producers, openTransactions, uncommittedMarkers } = snapshot;
    if (!this.aborted.restore(snapshot.aborted, abortedNeededFromOffset)) return false;
    for (const producer of producers.values()) producer.lastSeenMs = Math.min(producer.lastSeenMs, nowMs);
    this.#producers = producers;
    const isStable = openTransactions.length + uncommittedMarkers.length === 0;
    this.#unstable = isStable ? undefined : new UnstableTransactions(openTransactions, uncommittedMarkers);
    this.#lastOffset = snapshot.lastOffset;
    this.#firstSequences = undefined;
    this.#forgottenMarkerOffset = NONE;
    return true;
  }

  clear(): void {
    this.aborted.removeBelow(Infinity);
    this.#producers.clear();
    this.#unstable = this.#firstSequences = undefined;
    this.#lastOffset = this.#forgottenMarkerOffset = NONE;
  }

  #isInTransaction(producerId: number): boolean {
    return this.#unstable?.firstOffsetOf(producerId) !== undefined;
  }

  #nextSequence(producerId: number, epoch: number): number {
    const producer = this.#producers.get(producerId);
    if (!producer) return NONE;
    return epoch === producer.epoch ? producer.nextSequence : 0;
  }

  /**
   * A marker since the guard was taken may have ended the very transaction that the coordinator vouched for. One
   * that began the batch's epoch has not: a producer's next write often overtakes its last marker.
   */
  #requireGuard(producerId: number, guard: VerificationGuard | undefined): void {
    const producer = this.#producers.get(producerId);
    const markerOffset = producer?.lastMarkerOffset ?? this.#forgottenMarkerOffset;
    const isHarmless = markerOffset === producer?.bumpingMarkerOffset;
    if (guard?.producerId === producerId && (markerOffset < guard.logEndOffset || isHarmless)) return;
    const message = `The batch of producer ${producerId} is not part of an open transaction`;
    // Such a producer's retry has the coordinator asked again.
    throw new KafkaError(
      guard?.hasOwnEpoch ? ErrorCode.CONCURRENT_TRANSACTIONS : ErrorCode.INVALID_TXN_STATE,
      message,
    );
  }

  #recordData(producerId: number, producer: Producer, batch: Buffer): void {
    const baseOffset = batchBaseOffset(batch);
    const baseSequence = batchBaseSequence(batch);
    if (baseSequence >= 0) {
      remember(producer, {
        baseSequence,
        lastSequence: batchLastSequence(batch),
        baseOffset,
        lastOffset: this.#lastOffset,
        timestamp: producer.lastTimestamp,
      });
    }
    // A batch that compaction has emptied may outlive its marker.
    if (isTransactionalBatch(batch) && batchRecordCount(batch) > 0) {
      (this.#unstable ??= new UnstableTransactions()).begin(producerId, baseOffset);
    }
  }

  #recordMarker(producer: Producer, batch: Buffer): void {
    const lastOffset = this.#lastOffset;
    producer.lastMarkerOffset = lastOffset;
    const marker = readMarker(batch);
    if (!marker) return;
    const { producerId, coordinatorEpoch, isCommit } = marker;
    producer.coordinatorEpoch = coordinatorEpoch;
    const firstOffset = this.#unstable?.end(producerId, lastOffset);
    if (firstOffset === undefined || isCommit) return;
    const lastStableOffset = this.#unstable?.firstOpenOffset ?? lastOffset + 1;
    this.aborted.add({ producerId, firstOffset, lastOffset, lastStableOffset });
  }
}
