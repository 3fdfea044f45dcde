import { ErrorCode, KafkaError } from '@odradek/protocol';

/** An idempotent producer has at most five requests in flight, and may send any of them again. */
const REMEMBERED_BATCHES = 5;
export const SEQUENCE_MODULUS = 2 ** 31;
/** Sequences wrap, so one that is further behind than this could as well be ahead. */
const LONGEST_RUN = SEQUENCE_MODULUS / 2;
export const NONE = -1;

export interface ProducedBatch {
  readonly baseSequence: number;
  readonly lastSequence: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly timestamp: number;
}

/** What one partition knows of one producer id. */
export interface Producer {
  epoch: number;
  /** The latest of that epoch, oldest first. */
  batches: ProducedBatch[];
  /** NONE if this log has seen too little of the producer to tell. */
  nextSequence: number;
  /** How many sequences before `nextSequence` this log has taken without a gap. */
  runLength: number;
  /** NONE until it has a marker, like `lastMarkerOffset`. */
  coordinatorEpoch: number;
  lastMarkerOffset: number;
  /** Of the latest marker that is known to have ended an earlier epoch's transaction. Only its leader can know. */
  bumpingMarkerOffset?: number;
  /** Of its last batch or marker. */
  lastTimestamp: number;
  lastSeenMs: number;
}

export function newProducer(epoch: number): Producer {
  return {
    epoch,
    nextSequence: NONE,
    runLength: 0,
    coordinatorEpoch: NONE,
    lastMarkerOffset: NONE,
    lastTimestamp: NONE,
    lastSeenMs: 0,
    batches: [],
  };
}

/** Each epoch numbers its records from 0. */
export function enterEpoch(producer: Producer, epoch: number): void {
  if (epoch === producer.epoch) return;
  producer.epoch = epoch;
  producer.batches = [];
  producer.nextSequence = 0;
  producer.runLength = 0;
}

export function remember(producer: Producer, batch: ProducedBatch): void {
  const runBefore = batch.baseSequence === producer.nextSequence ? producer.runLength : 0;
  producer.runLength = Math.min(runBefore + batch.lastOffset - batch.baseOffset + 1, LONGEST_RUN);
  producer.nextSequence = (batch.lastSequence + 1) % SEQUENCE_MODULUS;
  if (producer.batches.push(batch) > REMEMBERED_BATCHES) producer.batches.shift();
}

/**
 * The batch that these sequences repeat. If it is too old to be remembered, yet certainly in the log, then all
 * that is known is an offset at or before which it ends.
 */
export function findOriginal(
  { batches, nextSequence, runLength }: Producer,
  baseSequence: number,
  lastSequence: number,
): Pick<ProducedBatch, 'baseOffset' | 'lastOffset' | 'timestamp'> | undefined {
  const [oldest] = batches;
  if (!oldest || baseSequence === nextSequence) return undefined;
  const exact = batches.find(
    (batch) => batch.baseSequence === baseSequence && batch.lastSequence === lastSequence,
  );
  if (exact) return exact;
  const age = (sequence: number): number => (nextSequence - sequence + SEQUENCE_MODULUS) % SEQUENCE_MODULUS;
  const isInRun = age(lastSequence) <= age(baseSequence) && age(baseSequence) <= runLength;
  return isInRun && age(lastSequence) > age(oldest.baseSequence)
    ? { baseOffset: NONE, lastOffset: oldest.baseOffset - 1, timestamp: NONE }
    : undefined;
}

export function requireEpoch(producerId: number, producer: Producer | undefined, epoch: number): void {
  if (!producer || epoch >= producer.epoch) return;
  const message = `Producer ${producerId} sent epoch ${epoch}, but has written with epoch ${producer.epoch}`;
  throw new KafkaError(ErrorCode.INVALID_PRODUCER_EPOCH, message);
}

export function requireSequence(producerId: number, sequence: number, expected: number): void {
  if (sequence === expected || expected === NONE) return;
  const message = `Producer ${producerId} sent sequence ${sequence} where ${expected} was expected`;
  throw new KafkaError(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, message);
}
