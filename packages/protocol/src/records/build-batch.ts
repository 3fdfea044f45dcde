import assert from 'node:assert/strict';
import { compress, type Compression, COMPRESSIONS } from '../compression/compression.ts';
import { canCompressZstd } from '../compression/zstd.ts';
import { writeInt64 } from '../wire/int64.ts';
import * as Header from './batch-header.ts';
import { type KafkaRecord, readRecords } from './read-records.ts';
import { writeRecords } from './write-records.ts';

const { Attribute } = Header;

export type RecordInput = Partial<KafkaRecord>;

export interface BatchOptions {
  /** Records without an offset of their own are numbered from here. Default 0. */
  readonly baseOffset?: number;
  /** For the records without a timestamp of their own. Default -1, which means none. */
  readonly timestamp?: number;
  readonly compression?: Compression;
  readonly leaderEpoch?: number;
  readonly producerId?: number;
  readonly producerEpoch?: number;
  readonly baseSequence?: number;
  readonly isTransactional?: boolean;
  readonly isControl?: boolean;
}

export function buildBatch(inputs: readonly RecordInput[], options: BatchOptions = {}): Buffer {
  const { baseOffset = 0, timestamp = Header.NO_TIMESTAMP } = options;
  const records = inputs.map((input, index) => ({
    offset: input.offset ?? baseOffset + index,
    timestamp: input.timestamp ?? timestamp,
    key: input.key ?? null,
    value: input.value ?? null,
    headers: input.headers ?? [],
  }));
  const last = records.at(-1);
  assert(last, 'A new batch needs a record');

  const header = Buffer.alloc(Header.BATCH_HEADER_BYTES);
  Header.stampBatch(header, baseOffset, options.leaderEpoch ?? -1);
  header[Header.MAGIC] = Header.CURRENT_MAGIC;
  if (options.isTransactional) setAttribute(header, Attribute.TRANSACTIONAL);
  if (options.isControl) setAttribute(header, Attribute.CONTROL);
  header.writeInt32BE(last.offset - baseOffset, Header.LAST_OFFSET_DELTA);
  writeInt64(header, options.producerId ?? -1, Header.PRODUCER_ID);
  header.writeInt16BE(options.producerEpoch ?? -1, Header.PRODUCER_EPOCH);
  header.writeInt32BE(options.baseSequence ?? -1, Header.BASE_SEQUENCE);
  return fill(header, records, options.compression ?? 'none', undefined);
}

/**
 * The batch with only the records that `keep` accepts, for compaction; the same buffer if nothing changes.
 * The first and last offsets and the producer's fields stay, even with no record left, because they hold the
 * producer's last sequence. `deleteHorizonMs` is stored if a tombstone or a marker stays and the batch has no
 * horizon yet.
 */
export function filterBatch(
  batch: Buffer,
  keep: (record: KafkaRecord) => boolean,
  deleteHorizonMs?: number,
): Buffer {
  const kept = readRecords(batch).filter((record) => keep(record));
  const oldHorizonMs = Header.batchDeleteHorizonMs(batch);
  const canExpire = kept.some(({ value }) => value === null || Header.isControlBatch(batch));
  const horizonMs = oldHorizonMs ?? (canExpire ? deleteHorizonMs : undefined);
  if (kept.length === Header.batchRecordCount(batch) && horizonMs === oldHorizonMs) return batch;
  const compression = kept.length === 0 ? 'none' : effectiveCompression(Header.batchCompression(batch));
  return fill(copyHeader(batch), kept, compression, horizonMs);
}

/** The batch in another codec; the same buffer if it has that one already. */
export function recompressBatch(batch: Buffer, compression: Compression): Buffer {
  if (Header.batchCompression(batch) === compression) return batch;
  return seal(copyHeader(batch), Header.batchPayload(batch), compression);
}

/** Without a zstd compressor, a cleaned batch would outgrow the original. Every client reads gzip. */
function effectiveCompression(compression: Compression): Compression {
  return compression === 'zstd' && !canCompressZstd() ? 'gzip' : compression;
}

function copyHeader(batch: Buffer): Buffer {
  return Buffer.from(batch.subarray(0, Header.BATCH_HEADER_BYTES));
}

function setAttribute(header: Buffer, attribute: number): void {
  header.writeInt16BE(Header.batchAttributes(header) | attribute, Header.ATTRIBUTES);
}

function fill(
  header: Buffer,
  records: readonly KafkaRecord[],
  compression: Compression,
  deleteHorizonMs: number | undefined,
): Buffer {
  // The horizon has no field of its own: it serves as the base from which timestamps are counted.
  const baseTimestamp = deleteHorizonMs ?? records[0]?.timestamp ?? Header.NO_TIMESTAMP;
  if (deleteHorizonMs !== undefined) setAttribute(header, Attribute.DELETE_HORIZON);
  writeInt64(header, baseTimestamp, Header.BASE_TIMESTAMP);
  if (records.length > 0) {
    const maxTimestamp = records.reduce(
      (max, { timestamp }) => Math.max(max, timestamp),
      Header.NO_TIMESTAMP,
    );
    writeInt64(header, maxTimestamp, Header.MAX_TIMESTAMP);
  }
  header.writeInt32BE(records.length, Header.RECORD_COUNT);
  return seal(header, writeRecords(records, Header.batchBaseOffset(header), baseTimestamp), compression);
}

function seal(header: Buffer, payload: Buffer, compression: Compression): Buffer {
  const batch = Buffer.concat([header, compress(compression, payload)]);
  const otherAttributes = Header.batchAttributes(batch) & ~Attribute.COMPRESSION;
  batch.writeInt16BE(otherAttributes | COMPRESSIONS.indexOf(compression), Header.ATTRIBUTES);
  batch.writeInt32BE(batch.length - Header.LOG_OVERHEAD_BYTES, Header.LENGTH);
  Header.updateChecksum(batch);
  return batch;
}
