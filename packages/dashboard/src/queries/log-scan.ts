import {
  batchBaseOffset,
  batchLastOffset,
  batchProducerId,
  isControlBatch,
  isTransactionalBatch,
  type KafkaRecord,
  RecordScanner,
} from '@odradek/protocol';

export const FETCH_BYTES = 1024 * 1024;
/** What a fetch and a record cost at least, so that a budget in bytes bounds the work too. */
const MIN_FETCH_COST_BYTES = 16 * 1024;
const RECORD_COST_BYTES = 32;
const GROWTH = 4;

/** Whole batches, from the one that holds `offset` or else the next: about FETCH_BYTES, and at least one. */
export type FetchBatches = (offset: number) => Promise<readonly Buffer[]>;

export interface LogRecord extends KafkaRecord {
  /** Null outside a transaction. */
  readonly transactionProducerId: number | null;
}

export interface ScanRequest {
  readonly fetch: FetchBatches;
  readonly startOffset: number;
  /** Not included. */
  readonly endOffset: number;
  readonly limit: number;
  readonly budgetBytes: number;
  readonly accepts: (record: KafkaRecord) => boolean;
}

export interface Scan {
  /** By offset. */
  readonly records: readonly LogRecord[];
  /** All on one side of this offset was read, and nothing on the other. */
  readonly reachedOffset: number;
  readonly costBytes: number;
  /** The budget ended it, and not the limit or the log. */
  readonly isCut: boolean;
}

/** The first records of a range. */
export async function scanForward(request: ScanRequest): Promise<Scan> {
  const { endOffset, limit } = request;
  const records: LogRecord[] = [];
  let offset = request.startOffset;
  let costBytes = 0;
  const wantsMore = (): boolean => offset < endOffset && records.length < limit;
  while (wantsMore() && costBytes < request.budgetBytes) {
    const batches = await request.fetch(offset);
    const found = pick(batches, offset, endOffset, request.accepts, 'first', limit - records.length);
    records.push(...found.records);
    costBytes += costOf(batches, found.readBytes);
    const last = records[limit - 1];
    offset = last ? last.offset + 1 : Math.min(offsetAfter(batches), endOffset);
  }
  return { records, reachedOffset: offset, costBytes, isCut: wantsMore() };
}

/**
 * The last records of a range. A log can only be read forward, and compaction and markers leave offsets without
 * records, so it steps back by a stride that adapts until one fetch covers it.
 */
export async function scanBack(request: ScanRequest): Promise<Scan> {
  const { startOffset, limit } = request;
  const records: LogRecord[] = [];
  let offset = request.endOffset;
  let stride = limit;
  let costBytes = 0;
  const wantsMore = (): boolean => offset > startOffset && records.length < limit;
  while (wantsMore() && costBytes < request.budgetBytes) {
    const from = Math.max(startOffset, offset - stride);
    const batches = await request.fetch(from);
    const fetchedEnd = offsetAfter(batches);
    if (fetchedEnd < offset) {
      stride = Math.max(1, Math.min(Math.floor((offset - from) / 2), fetchedEnd - from));
      costBytes += costOf(batches, 0);
      continue;
    }
    // The first batch may begin earlier, and need not be fetched again.
    const low = Math.max(startOffset, Math.min(from, batches[0] ? batchBaseOffset(batches[0]) : from));
    const found = pick(batches, low, offset, request.accepts, 'last', limit - records.length);
    records.unshift(...found.records);
    costBytes += costOf(batches, found.readBytes);
    if (found.readBytes * GROWTH < FETCH_BYTES) stride *= GROWTH;
    offset = low;
  }
  return { records, reachedOffset: offset, costBytes, isCut: wantsMore() };
}

/** Infinity if the log has no more. */
export function offsetAfter(batches: readonly Buffer[]): number {
  const last = batches.at(-1);
  return last ? batchLastOffset(last) + 1 : Infinity;
}

function costOf(batches: readonly Buffer[], readBytes: number): number {
  const fetchedBytes = batches.reduce((sum, { length }) => sum + length, 0);
  return Math.max(fetchedBytes, readBytes, MIN_FETCH_COST_BYTES);
}

/** The first or last `limit` records that are accepted, from `low` up to `high`. */
function pick(
  batches: readonly Buffer[],
  low: number,
  high: number,
  accepts: ScanRequest['accepts'],
  end: 'first' | 'last',
  limit: number,
): { records: LogRecord[]; readBytes: number } {
  const records: LogRecord[] = [];
  let readBytes = 0;
  for (const batch of batches) {
    if (batchBaseOffset(batch) >= high || isControlBatch(batch)) continue;
    const transactionProducerId = isTransactionalBatch(batch) ? batchProducerId(batch) : null;
    for (const record = new RecordScanner(batch); record.next();) {
      const { offset, timestamp, key, value } = record;
      readBytes += RECORD_COST_BYTES + record.tail.length;
      if (offset < low || offset >= high || !accepts(record)) continue;
      records.push({ offset, timestamp, key, value, headers: record.headers, transactionProducerId });
      if (records.length > limit) records.shift();
      if (end === 'first' && records.length === limit) return { records, readBytes };
    }
  }
  return { records, readBytes };
}
