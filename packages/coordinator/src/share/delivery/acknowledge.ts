// What a member's acknowledgements do. Every function here is pure.
import { AcknowledgeType, ErrorCode, KafkaError } from '@odradek/protocol';
import { DeliveryState } from '../progress.ts';
import { extend, type Range, sizeOf } from '../ranges.ts';
import type { DeliveryConfig } from '../settings.ts';
import { type Delivery, givenUp, type InFlight, type Lock, released, rewrite } from './in-flight.ts';

const { GAP, ACCEPT, RELEASE, REJECT, RENEW } = AcknowledgeType;

export interface AcknowledgementBatch extends Range {
  /** One for all its records, or one for each. */
  readonly acknowledgeTypes: readonly number[];
}

export interface Acknowledgement extends Range {
  readonly type: number;
}

/** Joins neighbours of one type. Throws INVALID_REQUEST unless the batches are in order and well formed. */
export function readAcknowledgements(
  batches: readonly AcknowledgementBatch[],
  isRenewAck: boolean,
): Acknowledgement[] {
  const acknowledgements: Acknowledgement[] = [];
  const add = (firstOffset: number, lastOffset: number, type: number): void => {
    if (type < GAP || type > (isRenewAck ? RENEW : REJECT)) throw new KafkaError(ErrorCode.INVALID_REQUEST);
    extend(acknowledgements, { firstOffset, lastOffset, type }, (last) => last.type === type);
  };
  for (const batch of batches) {
    const { firstOffset, lastOffset, acknowledgeTypes: types } = batch;
    const isInOrder = firstOffset > (acknowledgements.at(-1)?.lastOffset ?? -1) && firstOffset <= lastOffset;
    const fits = types.length === 1 || types.length === sizeOf(batch);
    if (!isInOrder || !fits) throw new KafkaError(ErrorCode.INVALID_REQUEST);
    let runOffset = firstOffset;
    types.forEach((type, index) => {
      if (types[index + 1] === type) return;
      const runLastOffset = types.length === 1 ? lastOffset : firstOffset + index;
      add(runOffset, runLastOffset, type);
      runOffset = runLastOffset + 1;
    });
  }
  return acknowledgements;
}

/**
 * All of them take effect or, with a KafkaError, none. Those before the start offset are passed over. `lock` names
 * the member, and is what a renewed record gets.
 */
export function acknowledge(
  inFlight: InFlight,
  acknowledgements: readonly Acknowledgement[],
  lock: Lock,
  config: DeliveryConfig,
): InFlight {
  const lastOffset = acknowledgements.at(-1)?.lastOffset ?? -1;
  const last = inFlight.batches.at(-1);
  if (last && lastOffset > last.lastOffset)
    throw new KafkaError(ErrorCode.INVALID_REQUEST, `Offset ${lastOffset} is past the acquired records.`);
  return rewrite(inFlight, acknowledgements, (delivery, { type }) => {
    if (delivery.lock?.memberId !== lock.memberId) {
      const reason = delivery.lock ? 'Another member has acquired' : 'The member has not acquired';
      throw new KafkaError(ErrorCode.INVALID_RECORD_STATE, `${reason} some of these records.`);
    }
    return acknowledged(delivery, type, lock, config);
  });
}

function acknowledged(delivery: Delivery, type: number, lock: Lock, config: DeliveryConfig): Delivery {
  const { deliveryCount } = delivery;
  switch (type) {
    case ACCEPT:
      return { deliveryState: DeliveryState.ACKNOWLEDGED, deliveryCount };
    case RELEASE:
      return released(delivery, config);
    case REJECT:
      return givenUp(delivery, config, true);
    case RENEW:
      if (config.mayRenew) return { ...delivery, lock };
      throw new KafkaError(ErrorCode.INVALID_RECORD_STATE, 'The group does not let locks be renewed.');
    default:
      return { deliveryState: DeliveryState.ARCHIVED, deliveryCount };
  }
}
