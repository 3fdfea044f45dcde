import {
  batchBaseOffset,
  batchBaseSequence,
  batchLastOffset,
  batchLastSequence,
  batchMaxTimestamp,
  batchProducerEpoch,
  batchProducerId,
  ErrorCode,
  KafkaError,
} from '@odradek/protocol';

/** An idempotent producer has at most five requests in flight, and may send any of them again. */
const REMEMBERED_BATCHES = 5;
export const SEQUENCE_MODULUS = 2 ** 31;

export interface ProducedBatch {
  readonly producerId: number;
  readonly epoch: number;
  readonly baseSequence: number;
  readonly lastSequence: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly timestamp: number;
}

interface Producer {
  /** Oldest first, all of one epoch. */
  readonly batches: ProducedBatch[];
  last: ProducedBatch;
  lastSeenMs: number;
}

/** The last batches of each idempotent producer of one partition. */
export class ProducerState {
  readonly #producers = new Map<number, Producer>();

  /** Returns the original if the batch repeats one, and throws if it may not be appended. */
  check(batch: Buffer, isLogUnwritten: boolean): ProducedBatch | undefined {
    const producerId = batchProducerId(batch);
    if (producerId < 0) return undefined;
    const epoch = batchProducerEpoch(batch);
    const sequence = batchBaseSequence(batch);
    const producer = this.#producers.get(producerId);
    if (!producer) {
      // Its state may have expired, unless nothing was ever written: then its first batch was overtaken.
      if (isLogUnwritten) expectSequence(producerId, sequence, 0);
      return undefined;
    }
    const { last } = producer;
    if (epoch < last.epoch) {
      const message = `Producer ${producerId} sent epoch ${epoch}, but has written with epoch ${last.epoch}`;
      throw new KafkaError(ErrorCode.INVALID_PRODUCER_EPOCH, message);
    }
    const lastSequence = batchLastSequence(batch);
    const original = producer.batches.find(
      (known) =>
        known.epoch === epoch && known.baseSequence === sequence && known.lastSequence === lastSequence,
    );
    if (original) return original;
    expectSequence(producerId, sequence, epoch > last.epoch ? 0 : (last.lastSequence + 1) % SEQUENCE_MODULUS);
    return undefined;
  }

  /** Takes note of a stamped batch, without judging it. */
  record(batch: Buffer, seenMs: number): void {
    const producerId = batchProducerId(batch);
    if (producerId < 0) return;
    const produced: ProducedBatch = {
      producerId,
      epoch: batchProducerEpoch(batch),
      baseSequence: batchBaseSequence(batch),
      lastSequence: batchLastSequence(batch),
      baseOffset: batchBaseOffset(batch),
      lastOffset: batchLastOffset(batch),
      timestamp: batchMaxTimestamp(batch),
    };
    this.add(produced, seenMs);
  }

  add(batch: ProducedBatch, seenMs: number): void {
    const producer = this.#producers.get(batch.producerId);
    if (producer?.last.epoch !== batch.epoch) {
      this.#producers.set(batch.producerId, { batches: [batch], last: batch, lastSeenMs: seenMs });
      return;
    }
    if (producer.batches.push(batch) > REMEMBERED_BATCHES) producer.batches.shift();
    producer.last = batch;
    producer.lastSeenMs = seenMs;
  }

  /** Oldest first for each producer. */
  batches(): ProducedBatch[] {
    return [...this.#producers.values()].flatMap((producer) => producer.batches);
  }

  /** The last offset of each producer's last batch. */
  lastOffsets(): number[] {
    return Array.from(this.#producers.values(), (producer) => producer.last.lastOffset);
  }

  /** Where each producer's last committed batch ends: a later one may yet be truncated. */
  lastOffsetsToKeep(highWatermark: number): number[] {
    return [...this.#producers.values()].flatMap(
      ({ batches }) => batches.findLast((batch) => batch.lastOffset < highWatermark)?.lastOffset ?? [],
    );
  }

  /** Forgets the producers that have been silent since `cutoffMs`. */
  expire(cutoffMs: number): void {
    for (const [producerId, producer] of this.#producers) {
      if (producer.lastSeenMs <= cutoffMs) this.#producers.delete(producerId);
    }
  }

  clear(): void {
    this.#producers.clear();
  }
}

function expectSequence(producerId: number, sequence: number, expected: number): void {
  if (sequence === expected) return;
  const message = `Producer ${producerId} sent sequence ${sequence} where ${expected} was expected`;
  throw new KafkaError(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, message);
}
