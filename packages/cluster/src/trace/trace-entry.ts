// What the trace keeps of a request. It takes the fields that are named here and no others, so no credential and no
// config value can reach it. This runs for every request: it allocates little, and walks each message once.
import { isUtf8 } from 'node:buffer';
import type { Exchange } from '@odradek/broker';
import {
  BATCH_HEADER_BYTES,
  batchBaseOffset,
  batchBaseSequence,
  batchLastOffset,
  batchProducerEpoch,
  batchProducerId,
  batchRecordCount,
  batchSizeBytes,
  codedNames,
  errorName,
  itemsOf,
  KafkaError,
  type Layout,
  type NameKind,
  RecordScanner,
  type Struct,
} from '@odradek/protocol';
import type { TracedBytes, TracedRecord } from '../api.ts';
import { errorCodeIn } from '../faults/request-parts.ts';
import type { Details, Entry, PartitionEntry } from './packed-entries.ts';

const MAX_RECORDS_BYTES = 8 * 1024 * 1024;
const MAX_RECORD_COUNT = 100_000;
/** Of each list in one entry. */
const MAX_ITEMS = 5000;
const MAX_NAME_CHARACTERS = 1000;

/** The numbers that the trace takes from one partition's part of a request or a reply. */
interface PartitionPart {
  readonly records?: Buffer | readonly Buffer[] | null;
  readonly acquiredRecords?: readonly { readonly firstOffset: number; readonly lastOffset: number }[];
  readonly fetchOffset?: number;
  readonly committedOffset?: number;
  readonly baseOffset?: number;
  readonly offset?: number;
}

interface RequestFields {
  readonly acks?: number;
  readonly producerId?: number;
  readonly v3AndBelowProducerId?: number;
  readonly producerEpoch?: number;
  readonly v3AndBelowProducerEpoch?: number;
  readonly committed?: boolean;
  readonly memberId?: string;
  readonly generationId?: number;
  readonly generationIdOrMemberEpoch?: number;
  readonly memberEpoch?: number;
}

/** Kafka writes -1 for none. */
const unlessNone = (value: number | undefined): number | undefined =>
  value !== undefined && value >= 0 ? value : undefined;

const clipped = (name: string): string => name.slice(0, MAX_NAME_CHARACTERS);

export const detailsOf = (entry: Entry): Details => (entry.details ??= {});

export function noteRequest(entry: Entry, exchange: Exchange, keepsRecords: boolean): void {
  const { handler, apiVersion, request } = exchange;
  const layout = handler.api.request.layout(apiVersion);
  entry.acks = (request as RequestFields).acks;
  if (entry.acks === undefined) noteIdentity(entry, request as RequestFields);
  if (layout.kinds.size === 0 || 'topology' in handler.api.request.shape) {
    for (const [kind, name] of codedNames(request).flatMap((names) => Object.entries(names)))
      if (!layout.kinds.has(kind as NameKind)) noteName(entry, kind as NameKind, name as string);
  }
  walk(exchange, layout, request, '', entry, (topic, partition, part) => {
    const traced = addPartition(entry, topic, partition);
    traced.offset = unlessNone(part.fetchOffset ?? part.committedOffset);
    if (part.records instanceof Buffer) noteBatch(traced, part.records, keepsRecords);
  });
}

/** May be called twice: with what the request came to, and with what a fault made of that. */
export function noteReply(entry: Entry, exchange: Exchange, reply: unknown): void {
  const { api } = exchange.handler;
  const hasPartitions = api.request.layout(exchange.apiVersion).kinds.has('partition');
  if (entry.details) entry.details.error = undefined;
  noteError(entry, reply);
  if (entry.acks === undefined && entry.details?.error === undefined)
    noteIdentity(entry, reply as RequestFields);
  const layout = api.response.layout(exchange.apiVersion);
  if (!hasPartitions) {
    for (const { field } of layout.lists) for (const part of itemsOf(reply, field)) noteError(entry, part);
    // Those of FindCoordinator and of configs do not name their resources by kind.
    for (const field of layout.lists.length > 0 ? [] : ['coordinators', 'responses', 'results'])
      for (const part of itemsOf(reply, field)) noteError(entry, part);
    return;
  }

  let position = 0;
  let known: Map<string, PartitionEntry> | undefined;
  walk(exchange, layout, reply, '', undefined, (topic, partition, part) => {
    // Most replies follow the order of their request.
    let traced = entry.partitions[position++];
    if (traced?.partition !== partition || traced.topic !== topic) {
      known ??= new Map(entry.partitions.map((each) => [`${each.partition} ${each.topic}`, each]));
      traced = known.get(`${partition} ${topic}`) ?? addPartition(entry, topic, partition);
    }
    traced.error = noteError(entry, part);
    if (traced.error !== undefined) return;
    traced.offset ??= unlessNone(part.baseOffset ?? part.committedOffset ?? part.offset);
    if (part.acquiredRecords) noteAcquired(traced, part.acquiredRecords);
    else if (part.records) noteFetched(traced, part.records);
    else if (traced.offset !== undefined && traced.recordCount !== undefined)
      traced.endOffset = traced.offset + traced.recordCount;
  });
  // OffsetFetch fails a group without listing its partitions.
  if (layout.kinds.has('group')) for (const part of itemsOf(reply, 'groups')) noteError(entry, part);
}

/** Visits each partition, and adds the names on the way to `named`. */
function walk(
  exchange: Exchange,
  layout: Layout,
  part: unknown,
  outerTopic: string,
  named: Entry | undefined,
  visit: (topic: string, partition: number, part: PartitionPart) => void,
): void {
  let topic = outerTopic;
  let partition: number | undefined;
  for (const { kind, field } of layout.names) {
    const name = field === undefined ? part : (part as Struct)[field];
    if (kind === 'partition') partition = name as number;
    else if (typeof name !== 'string') continue;
    else if (kind === 'topic') topic = clipped(name);
    else if (kind === 'topicId') topic ||= exchange.broker.metadataCache.topicById(name)?.name ?? name;
    else if (named) noteName(named, kind, name);
  }
  if (partition !== undefined) visit(topic, partition, part as PartitionPart);
  // The reader adds the topics of the partitions.
  else if (named && topic !== outerTopic && !layout.kinds.has('partition')) noteName(named, 'topic', topic);
  for (const { field, item } of layout.lists)
    for (const each of itemsOf(part, field)) walk(exchange, item, each, topic, named, visit);
}

function noteName(entry: Entry, kind: NameKind, name: string): void {
  const list = kind === 'topic' ? 'topics' : kind === 'group' ? 'groups' : 'transactionalIds';
  addItem(entry, (detailsOf(entry)[list] ??= []), clipped(name));
}

function addItem<Item>(entry: Entry, items: Item[], item: Item): void {
  if (items.length < MAX_ITEMS) items.push(item);
  else detailsOf(entry).isTruncated = true;
}

/** From the request, or from the reply that gives the client its ids. */
function noteIdentity(entry: Entry, fields: RequestFields): void {
  const producerId = unlessNone(fields.producerId ?? fields.v3AndBelowProducerId);
  const producerEpoch = fields.producerEpoch ?? fields.v3AndBelowProducerEpoch;
  const generation = unlessNone(
    fields.generationId ?? fields.generationIdOrMemberEpoch ?? fields.memberEpoch,
  );
  const { memberId, committed } = fields;
  // EndTxn answers with the next transaction's epoch, which is not this request's.
  if (producerId !== undefined && entry.details?.committed === undefined)
    Object.assign(detailsOf(entry), { producerId, producerEpoch });
  if (memberId) detailsOf(entry).memberId ??= clipped(memberId);
  if (committed !== undefined) detailsOf(entry).committed = committed;
  if (generation !== undefined) detailsOf(entry).generation = generation;
}

function noteError(entry: Entry, part: unknown): string | undefined {
  const code = errorCodeIn(part);
  if (code === 0) return undefined;
  detailsOf(entry).error ??= errorName(code);
  return errorName(code);
}

function addPartition(entry: Entry, topic: string, partition: number): PartitionEntry {
  const traced: PartitionEntry = {
    topic,
    partition,
    error: undefined,
    offset: undefined,
    endOffset: undefined,
    recordCount: undefined,
    producerId: undefined,
    producerEpoch: undefined,
    sequence: undefined,
    records: undefined,
  };
  addItem(entry, entry.partitions, traced);
  return traced;
}

function noteBatch(traced: PartitionEntry, batch: Buffer, keepsRecords: boolean): void {
  if (batch.length < BATCH_HEADER_BYTES) return;
  traced.recordCount = batchRecordCount(batch);
  traced.producerId = unlessNone(batchProducerId(batch));
  if (traced.producerId !== undefined) {
    traced.producerEpoch = batchProducerEpoch(batch);
    traced.sequence = batchBaseSequence(batch);
  }
  if (keepsRecords && batch.length <= MAX_RECORDS_BYTES && traced.recordCount <= MAX_RECORD_COUNT)
    traced.records = recordsOf(batch);
}

/** The batches that come with them may hold other members' records too. */
function noteAcquired(traced: PartitionEntry, ranges: NonNullable<PartitionPart['acquiredRecords']>): void {
  const last = ranges.at(-1);
  traced.offset = ranges[0]?.firstOffset;
  traced.endOffset = last && last.lastOffset + 1;
}

/** Each buffer starts at a batch, and the last may end inside one. */
function noteFetched(traced: PartitionEntry, records: Buffer | readonly Buffer[]): void {
  const buffers = Buffer.isBuffer(records) ? [records] : records;
  const [first, last] = [buffers[0], buffers.at(-1)];
  if (!first || !last || first.length < BATCH_HEADER_BYTES) return;
  traced.offset ??= batchBaseOffset(first);
  for (let position = 0; position + BATCH_HEADER_BYTES <= last.length;) {
    const end = position + Math.max(batchSizeBytes(last, position), BATCH_HEADER_BYTES);
    traced.endOffset =
      end > last.length ? batchBaseOffset(last, position) : batchLastOffset(last, position) + 1;
    position = end;
  }
}

function recordsOf(batch: Buffer): TracedRecord[] | undefined {
  const records: TracedRecord[] = [];
  try {
    for (const record = new RecordScanner(batch, 0, { leftBytes: MAX_RECORDS_BYTES }); record.next();) {
      const headers = record.headers.map(({ key, value }) => ({ key, value: shown(value) }));
      records.push({ key: shown(record.key), value: shown(record.value), headers });
    }
    return records;
  } catch (error) {
    // The batch has not been checked yet, and its handler will say what is wrong with it.
    if (error instanceof KafkaError || error instanceof RangeError) return undefined;
    throw error;
  }
}

function shown(bytes: Buffer | null): TracedBytes {
  return bytes && (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
}
