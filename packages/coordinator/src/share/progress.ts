// How far a share group has come in one partition: a start offset, and the state of each record beyond it.
import type { PartitionId } from '@odradek/metadata';
import { align, extend, type Range, sizeOf } from './ranges.ts';

export interface SharePartitionKey extends PartitionId {
  readonly groupId: string;
}

/** Kafka's form, whose hash decides the partition of __share_group_state. */
export function coordinatorKey({ groupId, topicId, partition }: SharePartitionKey): string {
  return `${groupId}:${topicId}:${partition}`;
}

export const DeliveryState = {
  AVAILABLE: 0,
  ACQUIRED: 1,
  ACKNOWLEDGED: 2,
  ARCHIVING: 3,
  ARCHIVED: 4,
} as const;

/** Until the partition's leader has applied share.auto.offset.reset. */
export const NO_START_OFFSET = -1;

export interface StateBatch extends Range {
  readonly deliveryState: number;
  readonly deliveryCount: number;
}

export interface Progress<Batch extends StateBatch = StateBatch> {
  /** Every record before it is finished. */
  readonly startOffset: number;
  /** In order. An offset that none covers is available, and has never been delivered. */
  readonly batches: readonly Batch[];
}

export function isFinished({ deliveryState }: StateBatch): boolean {
  return deliveryState === DeliveryState.ACKNOWLEDGED || deliveryState === DeliveryState.ARCHIVED;
}

export function areAlike(left: StateBatch, right: StateBatch): boolean {
  return left.deliveryState === right.deliveryState && left.deliveryCount === right.deliveryCount;
}

/** How many records beyond the start offset are finished. They do not count as lag. */
export function deliveryCompleteCount({ batches }: Progress): number {
  return batches.reduce((sum, batch) => sum + (isFinished(batch) ? sizeOf(batch) : 0), 0);
}

/** Moves the start offset past the finished records that follow it. */
export function advanced<Batch extends StateBatch>(
  fromOffset: number,
  batches: readonly Batch[],
): Progress<Batch> {
  let startOffset = fromOffset;
  let count = 0;
  for (const batch of batches) {
    if (batch.firstOffset > startOffset || !isFinished(batch)) break;
    startOffset = batch.lastOffset + 1;
    count += 1;
  }
  return { startOffset, batches: count === 0 ? batches : batches.slice(count) };
}

/** The offset from which on no record has a state. */
export function endOffsetOf({ startOffset, batches }: Progress): number {
  return (batches.at(-1)?.lastOffset ?? startOffset - 1) + 1;
}

/** Forgets the records from `endOffset` on. */
export function truncated({ startOffset, batches }: Progress, endOffset: number): Progress {
  return {
    startOffset: Math.min(startOffset, endOffset),
    batches: batches
      .filter(({ firstOffset }) => firstOffset < endOffset)
      .map((batch) => ({ ...batch, lastOffset: Math.min(batch.lastOffset, endOffset - 1) })),
  };
}

/** Each record gets the further of its two states, so a write that comes late or twice undoes nothing. */
export function merge(stored: Progress, written: Progress): Progress {
  const startOffset = Math.max(stored.startOffset, written.startOffset);
  const batches: StateBatch[] = [];
  for (const { firstOffset, lastOffset, left, right } of align(
    stored.batches,
    written.batches,
    startOffset,
  )) {
    const further = left && right ? furtherOf(left, right) : (left ?? right);
    if (further) extend(batches, { ...further, firstOffset, lastOffset }, areAlike);
  }
  return advanced(startOffset, batches);
}

function furtherOf(stored: StateBatch, written: StateBatch): StateBatch {
  if (isFinished(stored)) return stored;
  if (stored.deliveryState === written.deliveryState)
    return written.deliveryCount > stored.deliveryCount ? written : stored;
  return written.deliveryState === DeliveryState.AVAILABLE ? stored : written;
}
