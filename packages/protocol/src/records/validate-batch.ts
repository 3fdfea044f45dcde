import { ErrorCode } from '../error-codes.ts';
import { KafkaError } from '../errors.ts';
import { readInt64, writeInt64 } from '../wire/int64.ts';
import { MAX_MESSAGE_ELEMENTS } from '../wire/limits.ts';
import * as Header from './batch-header.ts';
import { RecordCursor } from './record-cursor.ts';

const { Attribute, BATCH_HEADER_BYTES, NO_TIMESTAMP } = Header;

const MAX_RECORD_ERRORS = 1000;
const INT64_LIMIT = 2 ** 63;

/** A well-formed batch that is refused for some of its records. A producer can send the others again. */
export class InvalidRecordsError extends KafkaError {
  override readonly name = 'InvalidRecordsError';
  /** As a produce response lists them. */
  readonly recordErrors: { batchIndex: number; batchIndexErrorMessage: string }[] = [];
}

/** What a topic demands of the batches produced to it. */
export interface BatchRules {
  readonly nowMs: number;
  /** max.message.bytes */
  readonly maxBatchBytes: number;
  /** max.decompressed.message.bytes, for each record of a compressed batch; no limit by default. */
  readonly maxDecompressedRecordBytes?: number;
  /** A coordinator's transactional batches have no sequence. */
  readonly isFromCoordinator?: boolean;
  /** A compacted topic takes no record without a key. */
  readonly requireKeys?: boolean;
  /** message.timestamp.type=LogAppendTime */
  readonly useLogAppendTime?: boolean;
  /** message.timestamp.before.max.ms; no limit by default. */
  readonly timestampBeforeMaxMs?: number;
  /** message.timestamp.after.max.ms; no limit by default. */
  readonly timestampAfterMaxMs?: number;
  /** MAX_DECOMPRESSED_BYTES by default. */
  readonly inflation?: Header.InflationAllowance | undefined;
}

/**
 * Checks that `batch` is exactly one batch that a producer may append, or throws a KafkaError and leaves it
 * unchanged. Then sets its maximum timestamp in place: to the time of the append if the topic asks for that,
 * or else to the true maximum, which some clients get wrong and the time index relies on.
 */
export function validateProducedBatch(batch: Buffer, rules: BatchRules): void {
  checkEnvelope(batch, rules.maxBatchBytes);
  checkHeader(batch, rules);
  const recordsMaxTimestamp = checkRecords(batch, rules);

  const maxTimestamp = rules.useLogAppendTime ? rules.nowMs : recordsMaxTimestamp;
  const sent = Header.batchAttributes(batch);
  // Only the log cleaner may say when tombstones expire.
  const attributes =
    (sent & ~Attribute.DELETE_HORIZON) | (rules.useLogAppendTime ? Attribute.LOG_APPEND_TIME : 0);
  if (attributes === sent && maxTimestamp === Header.batchMaxTimestamp(batch)) return;
  batch.writeInt16BE(attributes, Header.ATTRIBUTES);
  writeInt64(batch, maxTimestamp, Header.MAX_TIMESTAMP);
  Header.updateChecksum(batch);
}

function checkEnvelope(batch: Buffer, maxBatchBytes: number): void {
  if (batch.length <= Header.MAGIC) throw invalid('A produce request needs one batch for each partition');
  const sizeBytes = Header.batchSizeBytes(batch);
  const magic = batch.readInt8(Header.MAGIC);
  if (magic === 0 || magic === 1) throw invalid(`Message format ${magic} is not supported: use format 2`);
  if (sizeBytes < BATCH_HEADER_BYTES || magic !== Header.CURRENT_MAGIC) {
    throw new KafkaError(ErrorCode.CORRUPT_MESSAGE, 'The records do not start with the header of a batch');
  }
  if (sizeBytes !== batch.length) {
    throw invalid(
      `A partition takes exactly one batch, but the first claims ${sizeBytes} of ${batch.length} bytes`,
    );
  }
  if (sizeBytes > maxBatchBytes) {
    throw new KafkaError(
      ErrorCode.MESSAGE_TOO_LARGE,
      `The batch has ${sizeBytes} bytes, and max.message.bytes is ${maxBatchBytes}`,
    );
  }
  if (!Header.isBatchIntact(batch))
    throw new KafkaError(ErrorCode.CORRUPT_MESSAGE, 'The batch fails its CRC check');
}

function checkHeader(batch: Buffer, { isFromCoordinator }: BatchRules): void {
  if (Header.batchBaseOffset(batch) !== 0) throw invalid('A produced batch must have the base offset 0');
  const recordCount = Header.batchRecordCount(batch);
  if (recordCount <= 0) throw invalid('The batch has no records');
  if (Header.batchLastOffset(batch) !== recordCount - 1) {
    throw invalid(
      `The batch has ${recordCount} records, but its last offset is ${Header.batchLastOffset(batch)}`,
    );
  }
  if (Header.batchProducerId(batch) >= 0 && Header.batchBaseSequence(batch) < 0 && !isFromCoordinator) {
    throw invalid('A batch with a producer id needs a sequence number');
  }
  if (Header.isControlBatch(batch)) throw invalid('Clients may not write control batches');
  if (Header.isTransactionalBatch(batch) && Header.batchProducerId(batch) < 0) {
    throw invalid('A transactional batch needs a producer id');
  }
  if (Header.batchAttributes(batch) & Attribute.LOG_APPEND_TIME) {
    throw new KafkaError(
      ErrorCode.INVALID_TIMESTAMP,
      'Only the broker may set the timestamp type to LogAppendTime',
    );
  }
}

/** Returns the greatest timestamp. */
function checkRecords(batch: Buffer, rules: BatchRules): number {
  const recordCount = Header.batchRecordCount(batch);
  const isCompressed = Header.batchCompression(batch) !== 'none';
  const cursor = isCompressed
    ? new RecordCursor(Header.batchPayload(batch, 0, rules.inflation), 0, recordCount)
    : new RecordCursor(batch, BATCH_HEADER_BYTES, recordCount);
  const maxRecordBytes = isCompressed ? (rules.maxDecompressedRecordBytes ?? Infinity) : Infinity;
  const baseTimestamp = readInt64(batch, Header.BASE_TIMESTAMP);
  const earliestMs = rules.useLogAppendTime
    ? -Infinity
    : rules.nowMs - (rules.timestampBeforeMaxMs ?? Infinity);
  const latestMs = rules.useLogAppendTime ? Infinity : rules.nowMs + (rules.timestampAfterMaxMs ?? Infinity);

  let maxTimestamp = NO_TIMESTAMP;
  let elementCount = 0;
  let refusal: InvalidRecordsError | undefined;
  for (let index = 0; cursor.next(); index++) {
    if (cursor.offsetDelta !== index) throw invalid(`Record ${index} has the offset ${cursor.offsetDelta}`);
    if (cursor.bodyBytes > maxRecordBytes) {
      throw invalid(
        `Record ${index} has ${cursor.bodyBytes} bytes, and max.decompressed.message.bytes is ${maxRecordBytes}`,
      );
    }
    // Compaction and searches by time make an object of each, and millions compress to almost nothing.
    if ((elementCount += 1 + cursor.headerCount) > MAX_MESSAGE_ELEMENTS) {
      const reason = `The batch has more than ${MAX_MESSAGE_ELEMENTS} records and headers`;
      throw new KafkaError(ErrorCode.MESSAGE_TOO_LARGE, reason);
    }
    const timestamp = baseTimestamp + cursor.timestampDelta;
    if (Math.abs(timestamp) > INT64_LIMIT) throw invalid(`The timestamp of record ${index} overflows`);
    if (timestamp > maxTimestamp) maxTimestamp = timestamp;
    if (cursor.keyBytes < 0 && rules.requireKeys) {
      refusal = blame(
        refusal,
        index,
        ErrorCode.INVALID_RECORD,
        'A record has no key, and the topic is compacted',
      );
    } else if ((timestamp < earliestMs || timestamp > latestMs) && timestamp !== NO_TIMESTAMP) {
      const reason = `A record has the timestamp ${timestamp}, outside the range from ${earliestMs} to ${latestMs}`;
      refusal = blame(refusal, index, ErrorCode.INVALID_TIMESTAMP, reason);
    }
  }
  if (refusal) throw refusal;
  return maxTimestamp;
}

/** The first record at fault decides the batch's error. */
function blame(
  earlier: InvalidRecordsError | undefined,
  batchIndex: number,
  code: number,
  reason: string,
): InvalidRecordsError {
  const refusal = earlier ?? new InvalidRecordsError(code, reason);
  if (refusal.recordErrors.push({ batchIndex, batchIndexErrorMessage: reason }) >= MAX_RECORD_ERRORS)
    throw refusal;
  return refusal;
}

function invalid(message: string): KafkaError {
  return new KafkaError(ErrorCode.INVALID_RECORD, message);
}
