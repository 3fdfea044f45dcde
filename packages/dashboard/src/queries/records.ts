import { groupBy } from '@odradek/client';
import { nowMs } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import { type KafkaRecord, ListOffsetsTimestamp } from '@odradek/protocol';
import type { PartitionView } from '../messages.ts';
import type { ClusterObserver } from '../observe/cluster-observer.ts';
import type { QueryCalls, RecordsRequest, RecordsView, RecordView } from '../query-messages.ts';
import { readInteger, viewBytes } from './bytes-view.ts';
import { count, describeGaps, matcher, namePartitions } from './lists.ts';
import { scanForward } from './log-scan.ts';
import { findOutcomes, type TransactionalLog } from './outcomes.ts';
import { MAX_RECORDS, type Selection, selectRecords, type Span } from './record-selection.ts';
import { TopicReader } from './topic-reader.ts';

const PREVIEW = { fieldBytes: 256, headerBytes: 64, headerCount: 4 };
const WHOLE = { fieldBytes: 4 * 1024 * 1024, headerBytes: 16 * 1024, headerCount: 200 };

export async function readRecords(observer: ClusterObserver, request: RecordsRequest): Promise<RecordsView> {
  const startMs = nowMs();
  const { from, search } = request;
  const views = findPartitions(observer, request);
  if (typeof from === 'object' && 'offset' in from && views.length > 1)
    throw new UserError('Each partition has offsets of its own, so choose a partition too.');
  const reader = new TopicReader(observer, request.topic);
  try {
    const spans = await findSpans(reader, views, from);
    const selection = await selectRecords({
      spans: spans.filter(({ startOffset, endOffset }) => startOffset < endOffset),
      isForward: from !== undefined,
      accepts: search ? searchFor(search) : () => true,
      onFailure: (partition, error) => reader.noteGap(partition, error),
    });
    const records = await withOutcomes(reader, spans, selection, request);
    const [only] = views.length === 1 ? spans : [];
    const reached = only && selection.scans.get(only.partition)?.reachedOffset;
    const readCount = views.length - reader.gaps.length;
    const partitions = count(views.length, 'partition');
    const place = only
      ? `partition ${only.partition}, ${describeLog(only)}`
      : (readCount < views.length ? `${readCount.toLocaleString('en')} of ` : '') + partitions;
    return {
      records,
      nextOffset:
        from !== undefined && only && reached !== undefined && reached < only.endOffset ? reached : null,
      coverage: {
        scope: describeScope(records.length, place, request),
        ageMs: nowMs() - startMs,
        unread: describeGaps(reader.gaps, namePartitions),
        cut: describeCut(selection, reached, request),
      },
    };
  } finally {
    reader.close();
  }
}

export async function readRecord(
  observer: ClusterObserver,
  request: QueryCalls['record']['request'],
): Promise<QueryCalls['record']['result']> {
  const { offset, partition } = request;
  const reader = new TopicReader(observer, request.topic);
  try {
    const [view] = findPartitions(observer, request);
    const range = { startOffset: offset, endOffset: offset + 1, limit: 1, budgetBytes: 1 };
    const [record] = (await scanForward({ ...range, fetch: reader.log(view).fetch, accepts: () => true }))
      .records;
    if (!record) throw new UserError(`The partition has no record at offset ${offset}.`);
    return { partition, ...viewRecord(record, WHOLE, request.isHex) };
  } finally {
    reader.close();
  }
}

function findPartitions(
  { partitions }: ClusterObserver,
  { topic, partition }: RecordsRequest,
): [PartitionView, ...PartitionView[]] {
  const all = [...partitions.values()].filter((view) => view.topic === topic);
  if (all.length === 0) throw new UserError('There is no such topic.');
  const [first, ...others] = all.filter((view) => (partition ?? view.partition) === view.partition);
  if (!first)
    throw new UserError(
      `There is no such partition: the topic has ${namePartitions(all.map((it) => it.partition))}.`,
    );
  return [first, ...others];
}

type LogSpan = Span & TransactionalLog & { readonly logStartOffset: number };

/** Of the partitions whose leaders answer. */
async function findSpans(
  reader: TopicReader,
  views: readonly PartitionView[],
  from: RecordsRequest['from'],
): Promise<LogSpan[]> {
  const starts = await reader.listOffsets(views, ListOffsetsTimestamp.EARLIEST);
  const started = views.filter(({ partition }) => starts.has(partition));
  const ends = await reader.listOffsets(started, ListOffsetsTimestamp.LATEST);
  const timeMs = typeof from === 'object' && 'timeMs' in from ? from.timeMs : undefined;
  const wantedOffset = typeof from === 'object' && 'offset' in from ? from.offset : 0;
  // Of one partition, only a time needs looking up. Of several, the timestamps say which to read first.
  const timed = started.filter(
    ({ partition }) =>
      (timeMs !== undefined || views.length > 1) &&
      (ends.get(partition)?.offset ?? 0) > (starts.get(partition)?.offset ?? 0),
  );
  const marks = await reader.listOffsets(timed, from ? (timeMs ?? 0) : ListOffsetsTimestamp.MAX_TIMESTAMP);
  const failed = new Set(reader.gaps.map(({ subject }) => subject));
  return started.flatMap((view) => {
    const { partition } = view;
    const [start, end, mark] = [starts, ends, marks].map((found) => found.get(partition));
    if (!start || !end || failed.has(partition)) return [];
    const found = mark && mark.offset >= 0 ? mark : undefined;
    return {
      partition,
      ...reader.log(view),
      logStartOffset: start.offset,
      startOffset: Math.max(
        start.offset,
        timeMs === undefined ? wantedOffset : (found?.offset ?? end.offset),
      ),
      endOffset: end.offset,
      boundMs: found?.timestamp,
    };
  });
}

function searchFor(search: string): (record: KafkaRecord) => boolean {
  const matches = matcher(search);
  const mayBeInteger = /^-?\d+$/.test(search);
  const has = (bytes: Buffer | null): boolean =>
    bytes !== null && (matches(bytes.toString()) || (mayBeInteger && readInteger(bytes) === search));
  return ({ key, value, headers }) =>
    has(key) || has(value) || headers.some((header) => matches(header.key) || has(header.value));
}

/** A record whose outcome cannot be read is left out with its partition, since it would pass for a committed one. */
async function withOutcomes(
  reader: TopicReader,
  spans: readonly LogSpan[],
  { records }: Selection,
  { isHex }: RecordsRequest,
): Promise<RecordView[]> {
  const shares = groupBy(records, ({ partition }) => partition);
  const outcomes = new Map<number, Awaited<ReturnType<typeof findOutcomes>>>();
  await Promise.all(
    spans
      .filter(({ partition }) => shares.has(partition))
      .map(({ partition, endOffset, ...log }) =>
        findOutcomes(log, endOffset, shares.get(partition) ?? []).then(
          (found) => outcomes.set(partition, found),
          (error: unknown) => reader.noteGap(partition, error),
        ),
      ),
  );
  return records.flatMap(({ partition, ...record }) => {
    const found = outcomes.get(partition);
    return found
      ? { partition, ...viewRecord(record, PREVIEW, isHex), outcome: found.get(record.offset) ?? null }
      : [];
  });
}

function viewRecord(
  { offset, timestamp, key, value, headers }: KafkaRecord,
  { fieldBytes, headerBytes, headerCount }: typeof PREVIEW,
  isHex: boolean | undefined,
): Omit<RecordView, 'partition' | 'outcome'> {
  return {
    offset,
    timestampMs: timestamp,
    key: key && viewBytes(key, fieldBytes, isHex),
    value: value && viewBytes(value, fieldBytes, isHex),
    headers: headers.slice(0, headerCount).map((header) => ({
      name: viewBytes(Buffer.from(header.key), headerBytes),
      value: header.value && viewBytes(header.value, headerBytes, isHex),
    })),
    headerCount: headers.length,
  };
}

function describeLog({ logStartOffset, endOffset }: LogSpan): string {
  const [low, high] = [logStartOffset, endOffset - 1].map((offset) => offset.toLocaleString('en'));
  return logStartOffset < endOffset ? `whose offsets run from ${low} to ${high}` : 'which is empty';
}

function describeScope(recordCount: number, place: string, { from, search }: RecordsRequest): string {
  const records = count(recordCount, search ? 'matching record' : 'record');
  const which = recordCount < MAX_RECORDS ? records : `The ${from ? 'first' : 'newest'} ${records}`;
  const since = typeof from === 'object' ? ` from that ${'offset' in from ? 'offset' : 'time'} on` : '';
  return `${which}${since} in ${place}.`;
}

function describeCut(
  { cutPartitions }: Selection,
  reached: number | undefined,
  { from }: RecordsRequest,
): string[] {
  if (cutPartitions.length === 0) return [];
  const limit = 'Reading stopped at its limit';
  return [
    reached === undefined
      ? `${limit}, before the ${from ? 'end' : 'start'} of ${namePartitions(cutPartitions)}. Choose a partition or a time to read further.`
      : `${limit}, at offset ${reached.toLocaleString('en')}. Go to an offset or a time to read further.`,
  ];
}
