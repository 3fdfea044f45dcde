// The records of a share partition that are in flight, as ranges. Every function here is pure.
import { advanced, areAlike, DeliveryState, type Progress, type StateBatch } from '../progress.ts';
import { align, extend, type Range } from '../ranges.ts';
import type { DeliveryConfig } from '../settings.ts';

const { AVAILABLE, ACQUIRED, ARCHIVING, ARCHIVED } = DeliveryState;

export interface Lock {
  readonly memberId: string;
  readonly deadlineMs: number;
}

/** All that is known of a record. Only the state and the count are stored. */
export interface Delivery extends Omit<StateBatch, keyof Range> {
  /** While it is acquired. */
  readonly lock?: Lock | undefined;
  /** How many records were first delivered together with it. */
  readonly companyCount?: number | undefined;
  /** While it is being archived. */
  readonly isRejected?: boolean | undefined;
}

export type InFlightBatch = Delivery & Range;
export type InFlight = Progress<InFlightBatch>;

const NEVER_DELIVERED: Delivery = { deliveryState: AVAILABLE, deliveryCount: 0 };

/** Applies `change` to the records that the edits cover, which are in order and do not overlap. */
export function rewrite<Edit extends Range>(
  { startOffset, batches }: InFlight,
  edits: readonly Edit[],
  change: (delivery: Delivery, edit: Edit) => Delivery,
): InFlight {
  const changed: InFlightBatch[] = [];
  for (const { firstOffset, lastOffset, left = NEVER_DELIVERED, right } of align(
    batches,
    edits,
    startOffset,
  )) {
    const { deliveryState, deliveryCount, lock, companyCount, isRejected } = right
      ? change(left, right)
      : left;
    const batch = { firstOffset, lastOffset, deliveryState, deliveryCount, lock, companyCount, isRejected };
    extend(changed, batch, areInterchangeable);
  }
  return advanced(startOffset, changed);
}

/** What a new leader needs. An acquisition is not stored, so it counts only once it has ended. */
export function toStored({ startOffset, batches }: InFlight): Progress {
  const stored: StateBatch[] = [];
  for (const { firstOffset, lastOffset, lock, ...delivery } of batches) {
    const deliveryState = lock ? AVAILABLE : delivery.deliveryState;
    const deliveryCount = lock ? delivery.deliveryCount - 1 : delivery.deliveryCount;
    if (deliveryState === AVAILABLE && deliveryCount === 0) continue;
    extend(stored, { firstOffset, lastOffset, deliveryState, deliveryCount }, areAlike);
  }
  return { startOffset, batches: stored };
}

/** The record will not be delivered again. With a dead-letter topic, it has yet to be written there. */
export function givenUp({ deliveryCount }: Delivery, config: DeliveryConfig, isRejected: boolean): Delivery {
  if (config.deadLetterTopic === '') return { deliveryState: ARCHIVED, deliveryCount };
  return { deliveryState: ARCHIVING, deliveryCount, isRejected };
}

export function released(delivery: Delivery, config: DeliveryConfig): Delivery {
  const { deliveryCount, companyCount } = delivery;
  if (deliveryCount >= config.deliveryCountLimit) return givenUp(delivery, config, false);
  return { deliveryState: AVAILABLE, deliveryCount, companyCount };
}

/** For locks that have expired, or whose member has gone. Gives the same object if there are none. */
export function releaseLocks(
  inFlight: InFlight,
  isOver: (lock: Lock) => boolean,
  config: DeliveryConfig,
): InFlight {
  const ended = inFlight.batches.filter(({ lock }) => lock && isOver(lock));
  return ended.length === 0 ? inFlight : rewrite(inFlight, ended, (delivery) => released(delivery, config));
}

/** Archives those records of the ranges that are in `fromState`. */
export function archive(inFlight: InFlight, ranges: readonly Range[], fromState: number): InFlight {
  return rewrite(inFlight, ranges, (delivery) =>
    delivery.deliveryState === fromState
      ? { deliveryState: ARCHIVED, deliveryCount: delivery.deliveryCount }
      : delivery,
  );
}

/** Infinity if nothing is acquired. */
export function nextDeadlineMs({ batches }: InFlight): number {
  return batches.reduce((min, { lock }) => Math.min(min, lock?.deadlineMs ?? Infinity), Infinity);
}

/** Whether a member holds some record, or one is on its way to the dead-letter topic. */
export function isBusy({ batches }: InFlight): boolean {
  return batches.some(({ deliveryState }) => deliveryState === ACQUIRED || deliveryState === ARCHIVING);
}

function areInterchangeable(left: InFlightBatch, right: InFlightBatch): boolean {
  return (
    areAlike(left, right) &&
    left.lock === right.lock &&
    left.companyCount === right.companyCount &&
    left.isRejected === right.isRejected
  );
}
