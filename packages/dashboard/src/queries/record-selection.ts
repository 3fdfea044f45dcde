import type { KafkaRecord } from '@odradek/protocol';
import { type FetchBatches, type LogRecord, type Scan, scanBack, scanForward } from './log-scan.ts';

export const MAX_RECORDS = 50;
export const BUDGET_BYTES = 64 * 1024 * 1024;
const MIN_SHARE_BYTES = 4 * 1024 * 1024;
const PARTITIONS_AT_ONCE = 8;

/** The part of one partition that is to be read. */
export interface Span {
  readonly partition: number;
  readonly fetch: FetchBatches;
  readonly startOffset: number;
  readonly endOffset: number;
  /** None of its records comes before this time in the order of reading. Undefined if that is not known. */
  readonly boundMs: number | undefined;
}

export interface SelectedRecord extends LogRecord {
  readonly partition: number;
  /** The lower, the sooner in the order of reading. */
  readonly rank: number;
}

export interface Selection {
  readonly records: readonly SelectedRecord[];
  readonly scans: ReadonlyMap<number, Scan>;
  /** The partitions in which the budget left something unread that might belong in `records`. */
  readonly cutPartitions: readonly number[];
}

export interface SelectionRequest {
  readonly spans: readonly Span[];
  readonly isForward: boolean;
  readonly accepts: (record: KafkaRecord) => boolean;
  readonly onFailure: (partition: number, error: unknown) => void;
}

/** The first or last records of many partitions. It takes the most promising first, and stops when no other can matter. */
export async function selectRecords({
  spans,
  isForward,
  accepts,
  onFailure,
}: SelectionRequest): Promise<Selection> {
  const sign = isForward ? 1 : -1;
  const bestRank = ({ boundMs }: Span): number =>
    boundMs === undefined ? -Number.MAX_VALUE : sign * boundMs;
  const budgetBytes = Math.max(BUDGET_BYTES / spans.length, MIN_SHARE_BYTES);
  const scans = new Map<number, Scan>();
  let waiting = spans.toSorted((left, right) => bestRank(left) - bestRank(right));
  let records: SelectedRecord[] = [];
  let costBytes = 0;

  async function read(span: Span): Promise<void> {
    try {
      const scan = await (isForward ? scanForward : scanBack)({
        ...span,
        limit: MAX_RECORDS,
        budgetBytes,
        accepts,
      });
      scans.set(span.partition, scan);
      costBytes += scan.costBytes;
      // A producer may choose any timestamp, but a record was not written before those that it follows.
      let latestMs = -Infinity;
      for (const record of scan.records) {
        latestMs = Math.max(latestMs, record.timestamp);
        records.push({ ...record, partition: span.partition, rank: sign * latestMs });
      }
    } catch (error) {
      onFailure(span.partition, error);
    }
  }

  while (waiting.length > 0 && costBytes < BUDGET_BYTES) {
    await Promise.all(waiting.splice(0, PARTITIONS_AT_ONCE).map(read));
    records = records
      .sort((a, b) => a.rank - b.rank || sign * (a.offset - b.offset) || a.partition - b.partition)
      .slice(0, MAX_RECORDS);
    const worstRank = records[MAX_RECORDS - 1]?.rank ?? Infinity;
    waiting = waiting.filter((span) => bestRank(span) < worstRank);
  }
  const unfinished = [...scans].flatMap(([partition, { isCut }]) => (isCut ? partition : []));
  return { records, scans, cutPartitions: [...unfinished, ...waiting.map(({ partition }) => partition)] };
}
