import { type Compression, COMPRESSIONS, decompress } from '../compression/compression.ts';
import { crc32c } from '../crc32c.ts';
import { ErrorCode } from '../error-codes.ts';
import { KafkaError } from '../errors.ts';
import { readInt64, writeInt64 } from '../wire/int64.ts';

/** Setting up a decompressor takes about as long as inflating this much. */
const MIN_INFLATION_COST_BYTES = 2048;

// Where each field of a batch's header starts. The CRC covers the attributes and all that follows them,
// which leaves a leader free to stamp the offset and the epoch.
export const BASE_OFFSET = 0;
export const LENGTH = 8;
export const LEADER_EPOCH = 12;
export const MAGIC = 16;
export const CRC = 17;
export const ATTRIBUTES = 21;
export const LAST_OFFSET_DELTA = 23;
export const BASE_TIMESTAMP = 27;
export const MAX_TIMESTAMP = 35;
export const PRODUCER_ID = 43;
export const PRODUCER_EPOCH = 51;
export const BASE_SEQUENCE = 53;
export const RECORD_COUNT = 57;
export const BATCH_HEADER_BYTES = 61;

/** The base offset and the length, which the length does not count. */
export const LOG_OVERHEAD_BYTES = 12;
export const CURRENT_MAGIC = 2;
export const NO_TIMESTAMP = -1;

export const Attribute = {
  COMPRESSION: 0x07,
  LOG_APPEND_TIME: 0x08,
  TRANSACTIONAL: 0x10,
  CONTROL: 0x20,
  DELETE_HORIZON: 0x40,
} as const;

/** The whole batch's. Needs only the first 12 bytes. */
export function batchSizeBytes(buffer: Buffer, position = 0): number {
  return LOG_OVERHEAD_BYTES + buffer.readInt32BE(position + LENGTH);
}

export function batchBaseOffset(buffer: Buffer, position = 0): number {
  return readInt64(buffer, position + BASE_OFFSET);
}

export function batchLastOffset(buffer: Buffer, position = 0): number {
  return batchBaseOffset(buffer, position) + buffer.readInt32BE(position + LAST_OFFSET_DELTA);
}

export function batchLeaderEpoch(buffer: Buffer, position = 0): number {
  return buffer.readInt32BE(position + LEADER_EPOCH);
}

/** As stored, and not checked. */
export function batchChecksum(buffer: Buffer, position = 0): number {
  return buffer.readUInt32BE(position + CRC);
}

export function batchMaxTimestamp(buffer: Buffer, position = 0): number {
  return readInt64(buffer, position + MAX_TIMESTAMP);
}

export function batchRecordCount(buffer: Buffer, position = 0): number {
  return buffer.readInt32BE(position + RECORD_COUNT);
}

/** -1 unless the producer is idempotent. */
export function batchProducerId(buffer: Buffer, position = 0): number {
  return readInt64(buffer, position + PRODUCER_ID);
}

export function batchProducerEpoch(buffer: Buffer, position = 0): number {
  return buffer.readInt16BE(position + PRODUCER_EPOCH);
}

export function batchBaseSequence(buffer: Buffer, position = 0): number {
  return buffer.readInt32BE(position + BASE_SEQUENCE);
}

/** Sequences wrap from 2^31 - 1 to 0. It is -1 for a batch without them. */
export function batchLastSequence(buffer: Buffer, position = 0): number {
  const baseSequence = batchBaseSequence(buffer, position);
  return baseSequence < 0
    ? -1
    : (baseSequence + buffer.readInt32BE(position + LAST_OFFSET_DELTA)) & 0x7fffffff;
}

export function batchAttributes(buffer: Buffer, position = 0): number {
  return buffer.readInt16BE(position + ATTRIBUTES);
}

/** Throws a KafkaError for an id that names no codec. */
/** Safe for any bytes at all. */
export function isCompressedBatch(buffer: Buffer): boolean {
  return buffer.length >= BATCH_HEADER_BYTES && (batchAttributes(buffer) & Attribute.COMPRESSION) !== 0;
}

export function batchCompression(buffer: Buffer, position = 0): Compression {
  const id = batchAttributes(buffer, position) & Attribute.COMPRESSION;
  const compression = COMPRESSIONS[id];
  if (!compression) throw new KafkaError(ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, `No codec has the id ${id}`);
  return compression;
}

export function isTransactionalBatch(buffer: Buffer, position = 0): boolean {
  return (batchAttributes(buffer, position) & Attribute.TRANSACTIONAL) !== 0;
}

export function isControlBatch(buffer: Buffer, position = 0): boolean {
  return (batchAttributes(buffer, position) & Attribute.CONTROL) !== 0;
}

/** When compaction may drop the batch's tombstones. Undefined until a cleaning has set it. */
export function batchDeleteHorizonMs(buffer: Buffer, position = 0): number | undefined {
  const isSet = batchAttributes(buffer, position) & Attribute.DELETE_HORIZON;
  return isSet ? readInt64(buffer, position + BASE_TIMESTAMP) : undefined;
}

/** Whether a whole batch of the current format, with the right CRC, starts here. Never throws. */
export function isBatchIntact(buffer: Buffer, position = 0): boolean {
  if (buffer.length - position < BATCH_HEADER_BYTES) return false;
  const sizeBytes = batchSizeBytes(buffer, position);
  return (
    sizeBytes >= BATCH_HEADER_BYTES &&
    sizeBytes <= buffer.length - position &&
    buffer[position + MAGIC] === CURRENT_MAGIC &&
    batchChecksum(buffer, position) === checksum(buffer, position)
  );
}

export function stampBatch(buffer: Buffer, baseOffset: number, leaderEpoch: number, position = 0): void {
  writeInt64(buffer, baseOffset, position + BASE_OFFSET);
  buffer.writeInt32BE(leaderEpoch, position + LEADER_EPOCH);
}

/** Views of the whole batches in `buffer`. A fetch may end with part of one, which is left out. */
export function* splitBatches(buffer: Buffer): Generator<Buffer> {
  for (let position = 0; position + BATCH_HEADER_BYTES <= buffer.length;) {
    const sizeBytes = batchSizeBytes(buffer, position);
    if (sizeBytes < BATCH_HEADER_BYTES) {
      throw new KafkaError(
        ErrorCode.CORRUPT_MESSAGE,
        `A batch claims ${sizeBytes} bytes, less than its header`,
      );
    }
    if (position + sizeBytes > buffer.length) return;
    yield buffer.subarray(position, position + sizeBytes);
    position += sizeBytes;
  }
}

/** How much may still be decompressed. A failure uses it all up, since nothing tells how far it came. */
export interface InflationAllowance {
  leftBytes: number;
}

/** The records of a batch, end to end and uncompressed. */
export function batchPayload(buffer: Buffer, position = 0, allowance?: InflationAllowance): Buffer {
  const payload = buffer.subarray(position + BATCH_HEADER_BYTES, position + batchSizeBytes(buffer, position));
  const compression = batchCompression(buffer, position);
  if (!allowance || compression === 'none') return decompress(compression, payload);
  const { leftBytes } = allowance;
  allowance.leftBytes = 0;
  const inflated = decompress(compression, payload, leftBytes);
  allowance.leftBytes = Math.max(leftBytes - Math.max(inflated.length, MIN_INFLATION_COST_BYTES), 0);
  return inflated;
}

/** Must follow any change to the bytes that the CRC covers. */
export function updateChecksum(batch: Buffer): void {
  batch.writeUInt32BE(checksum(batch, 0), CRC);
}

function checksum(buffer: Buffer, position: number): number {
  // A plain view is cheaper to make than a Buffer.
  const start = buffer.byteOffset + position + ATTRIBUTES;
  return crc32c(new Uint8Array(buffer.buffer, start, batchSizeBytes(buffer, position) - ATTRIBUTES));
}
