import assert from 'node:assert/strict';
import { compress, type Compression, COMPRESSIONS } from '../compression/compression.ts';
import { writeInt64 } from '../wire/int64.ts';
import * as Header from './batch-header.ts';
import { type KafkaRecord, RecordScanner } from './read-records.ts';
import { copyRecords, writeRecords } from './write-records.ts';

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
  const [first, last] = [records[0], records.at(-1)];
  assert(first && last, 'A new batch needs a record');

  const header = Buffer.alloc(Header.BATCH_HEADER_BYTES);
  Header.stampBatch(header, baseOffset, options.leaderEpoch ?? -1);
  header[Header.MAGIC] = Header.CURRENT_MAGIC;
  if (options.isTransactional) setAttribute(header, Attribute.TRANSACTIONAL);
  if (options.isControl) setAttribute(header, Attribute.CONTROL);
  header.writeInt32BE(last.offset - baseOffset, Header.LAST_OFFSET_DELTA);
  writeInt64(header, options.producerId ?? -1, Header.PRODUCER_ID);
  header.writeInt16BE(options.producerEpoch ?? -1, Header.PRODUCER_EPOCH);
  header.writeInt32BE(options.baseSequence ?? -1, Header.BASE_SEQUENCE);
  const maxTimestamp = records.reduce((max, record) => Math.max(max, record.timestamp), Header.NO_TIMESTAMP);
  describeRecords(header, records.length, first.timestamp, maxTimestamp);
  return seal(header, writeRecords(records, baseOffset, first.timestamp), options.compression ?? 'none');
}

/** Makes a batch with only the records that `keep` accepts, for compaction. A large one can be judged in steps. */
export class BatchFilter {
  readonly #batch: Buffer;
  readonly #keep: (record: KafkaRecord) => boolean;
  readonly #record: RecordScanner;
  readonly #verdicts: boolean[] = [];
  readonly #kept = { count: 0, firstTimestamp: Header.NO_TIMESTAMP, maxTimestamp: Header.NO_TIMESTAMP };
  #keepsTombstone = false;

  constructor(batch: Buffer, keep: (record: KafkaRecord) => boolean) {
    this.#batch = batch;
    this.#keep = keep;
    this.#record = new RecordScanner(batch);
  }

  /** Puts the next `count` records to `keep`. False once they have run out. */
  judge(count: number): boolean {
    const [record, kept] = [this.#record, this.#kept];
    for (let judged = 0; judged < count; judged++) {
      if (!record.next()) return false;
      const isKept = this.#keep(record);
      this.#verdicts.push(isKept);
      if (!isKept) continue;
      if (kept.count++ === 0) kept.firstTimestamp = record.timestamp;
      kept.maxTimestamp = Math.max(kept.maxTimestamp, record.timestamp);
      this.#keepsTombstone ||= record.value === null;
    }
    return true;
  }

  /**
   * Judges the rest, and gives the same buffer if nothing changes. The first and last offsets and the producer's
   * fields stay, even with no record left, because they hold the producer's last sequence. `deleteHorizonMs` is
   * stored if a tombstone or a marker stays and the batch has no horizon yet.
   */
  finish(deleteHorizonMs?: number): Buffer {
    this.judge(Infinity);
    const [batch, kept, verdicts] = [this.#batch, this.#kept, this.#verdicts];
    const canExpire = this.#keepsTombstone || (kept.count > 0 && Header.isControlBatch(batch));
    const oldHorizonMs = Header.batchDeleteHorizonMs(batch);
    const horizonMs = oldHorizonMs ?? (canExpire ? deleteHorizonMs : undefined);
    if (kept.count === verdicts.length && horizonMs === oldHorizonMs) return batch;

    const header = copyHeader(batch);
    // The horizon has no field of its own: it serves as the base from which timestamps are counted.
    const baseTimestamp = horizonMs ?? kept.firstTimestamp;
    if (horizonMs !== undefined) setAttribute(header, Attribute.DELETE_HORIZON);
    describeRecords(header, kept.count, baseTimestamp, kept.maxTimestamp);
    const payload = copyRecords(this.#record, (index) => verdicts[index] === true, baseTimestamp);
    return seal(header, payload, kept.count === 0 ? 'none' : Header.batchCompression(batch));
  }
}

/** A `BatchFilter` in one step. */
export function filterBatch(
  batch: Buffer,
  keep: (record: KafkaRecord) => boolean,
  deleteHorizonMs?: number,
): Buffer {
  return new BatchFilter(batch, keep).finish(deleteHorizonMs);
}

/** Stands for offsets that hold no records, as a batch does that compaction has emptied. */
export function buildEmptyBatch(baseOffset: number, lastOffset: number, leaderEpoch: number): Buffer {
  return filterBatch(buildBatch([{ offset: lastOffset }], { baseOffset, leaderEpoch }), () => false);
}

/** The batch in another codec; the same buffer if it has that one already. */
export function recompressBatch(batch: Buffer, compression: Compression, level?: number): Buffer {
  if (Header.batchCompression(batch) === compression) return batch;
  return seal(copyHeader(batch), Header.batchPayload(batch), compression, level);
}

function copyHeader(batch: Buffer): Buffer {
  return Buffer.from(batch.subarray(0, Header.BATCH_HEADER_BYTES));
}

function setAttribute(header: Buffer, attribute: number): void {
  header.writeInt16BE(Header.batchAttributes(header) | attribute, Header.ATTRIBUTES);
}

/** An emptied batch keeps the greatest timestamp that it had. */
function describeRecords(header: Buffer, count: number, baseTimestamp: number, maxTimestamp: number): void {
  writeInt64(header, baseTimestamp, Header.BASE_TIMESTAMP);
  if (count > 0) writeInt64(header, maxTimestamp, Header.MAX_TIMESTAMP);
  header.writeInt32BE(count, Header.RECORD_COUNT);
}

function seal(header: Buffer, payload: Buffer, compression: Compression, level?: number): Buffer {
  const batch = Buffer.concat([header, compress(compression, payload, level)]);
  const otherAttributes = Header.batchAttributes(batch) & ~Attribute.COMPRESSION;
  batch.writeInt16BE(otherAttributes | COMPRESSIONS.indexOf(compression), Header.ATTRIBUTES);
  batch.writeInt32BE(batch.length - Header.LOG_OVERHEAD_BYTES, Header.LENGTH);
  Header.updateChecksum(batch);
  return batch;
}
