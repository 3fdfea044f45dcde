// Which records a fetch gets. Every function here is pure.
import { DeliveryState } from '../progress.ts';
import { align, extend, type Range, sizeOf } from '../ranges.ts';
import type { DeliveryConfig } from '../settings.ts';
import { archive, type InFlight, type InFlightBatch, type Lock, rewrite } from './in-flight.ts';

const { AVAILABLE, ACQUIRED } = DeliveryState;

/**
 * A whole batch may take a share partition past its limit on locks, but no further than this from its start. Even
 * if each of these records ends in another state than its neighbours, their snapshot fits in one batch.
 */
export const MAX_IN_FLIGHT_OFFSETS = 20_000;

/** A batch of the log, of which only the header has been read. */
export interface LogBatch extends Range {
  /** The group reads committed records, and these are not. */
  readonly isAborted: boolean;
}

export interface AcquireLimits {
  readonly maxRecords: number;
  /** Otherwise the limit is passed to reach the end of a batch. */
  readonly isStrict: boolean;
  /** A range of new records ends with the first batch that takes it to this size. */
  readonly batchSize: number;
}

export interface AcquiredRecords extends Range {
  readonly deliveryCount: number;
}

/** The first record that may be acquired, if the log has it. Undefined while too many are in flight. */
export function nextFetchOffset(inFlight: InFlight, config: DeliveryConfig): number | undefined {
  let offset = inFlight.startOffset;
  for (const { firstOffset, lastOffset, deliveryState } of inFlight.batches) {
    if (firstOffset > offset) break;
    if (deliveryState === AVAILABLE) return offset;
    offset = lastOffset + 1;
  }
  return offset < inFlight.startOffset + config.maxRecordLocks ? offset : undefined;
}

/** `logBatches` are what the log has from `fetchOffset` on. */
export function acquire(
  before: InFlight,
  { fetchOffset, logBatches }: { fetchOffset: number; logBatches: readonly LogBatch[] },
  lock: Lock,
  limits: AcquireLimits,
  config: DeliveryConfig,
): { inFlight: InFlight; acquired: AcquiredRecords[] } {
  // Voids far ahead are left for a later fetch, or they would add ranges without limit.
  const firstLive = logBatches.find(({ isAborted }) => !isAborted);
  const horizon = Math.max(firstLive?.firstOffset ?? Infinity, fetchOffset) + config.maxRecordLocks;
  const voids = voidsAmong(logBatches, fetchOffset).filter(({ firstOffset }) => firstOffset < horizon);
  const cleared = voids.length === 0 ? before : archive(before, voids, AVAILABLE);
  const acquired = choose(cleared, logBatches, limits, config);
  const inFlight = rewrite(cleared, acquired, ({ companyCount }, range) => ({
    deliveryState: ACQUIRED,
    deliveryCount: range.deliveryCount,
    lock,
    companyCount: companyCount ?? sizeOf(range),
  }));
  return { inFlight, acquired };
}

/** The offsets that have nothing to deliver: aborted batches, and the gaps that compaction has left. */
function voidsAmong(logBatches: readonly LogBatch[], fetchOffset: number): Range[] {
  const voids: Range[] = [];
  let offset = fetchOffset;
  for (const { firstOffset, lastOffset, isAborted } of logBatches) {
    const endOffset = isAborted ? lastOffset + 1 : firstOffset;
    if (endOffset > offset) extend(voids, { firstOffset: offset, lastOffset: endOffset - 1 }, () => true);
    offset = lastOffset + 1;
  }
  return voids;
}

function choose(
  { startOffset, batches }: InFlight,
  logBatches: readonly LogBatch[],
  { maxRecords, batchSize, ...limits }: AcquireLimits,
  config: DeliveryConfig,
): AcquiredRecords[] {
  const chosen: AcquiredRecords[] = [];
  const lockLimitOffset = startOffset + config.maxRecordLocks;
  let { isStrict } = limits;
  let leftCount = maxRecords;
  let firstSuspectCount: number | undefined;
  let lastLogBatch: LogBatch | undefined;
  for (const { firstOffset, lastOffset, left: known, right: logBatch } of align(
    batches,
    logBatches,
    startOffset,
  )) {
    if (!logBatch || logBatch.isAborted || (known && known.deliveryState !== AVAILABLE)) continue;
    const suspectCount = known ? maxSuspectCount(known, config) : Infinity;
    if (suspectCount !== (firstSuspectCount ??= suspectCount)) break;
    if (suspectCount < Infinity) [isStrict, leftCount] = [true, Math.min(leftCount, suspectCount)];
    const mayStop = isStrict || logBatch !== lastLogBatch;
    const endOffset = known ? Infinity : isStrict ? lockLimitOffset : startOffset + MAX_IN_FLIGHT_OFFSETS;
    const count =
      Math.min(lastOffset + 1, endOffset, isStrict ? firstOffset + leftCount : Infinity) - firstOffset;
    if (count <= 0 || (mayStop && (leftCount <= 0 || (!known && firstOffset >= lockLimitOffset)))) break;
    const deliveryCount = (known?.deliveryCount ?? 0) + 1;
    const continues = (last: AcquiredRecords): boolean =>
      last.deliveryCount === deliveryCount && (isStrict || deliveryCount > 1 || sizeOf(last) < batchSize);
    extend(chosen, { firstOffset, lastOffset: firstOffset + count - 1, deliveryCount }, continues);
    leftCount -= count;
    lastLogBatch = logBatch;
  }
  return chosen;
}

/**
 * One record that crashes its consumers would take all that are delivered with it to the limit. So from half the
 * limit on they come by themselves, half as many each time, and for the last attempt alone.
 */
function maxSuspectCount(batch: InFlightBatch, { deliveryCountLimit }: DeliveryConfig): number {
  const { deliveryCount, companyCount = sizeOf(batch) } = batch;
  const threshold = Math.max(Math.ceil(deliveryCountLimit / 2), 2);
  if (deliveryCount < threshold) return Infinity;
  if (deliveryCount >= deliveryCountLimit - 1) return 1;
  return Math.max(companyCount >> (deliveryCount - threshold + 1), 1);
}
