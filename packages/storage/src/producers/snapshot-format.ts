import { crc32c } from '@node-rs/crc32';
import { SEQUENCE_MODULUS, type ProducedBatch } from './producer-state.ts';

// Kafka's producer snapshot, version 1. Kafka writes one entry for each producer; here there is one for each
// remembered batch, so that all five survive a restart.
const VERSION = 1;
const CRC_POSITION = 2;
const COUNT_POSITION = 6;
const HEADER_BYTES = 10;
const ENTRY_BYTES = 46;
const NO_COORDINATOR_EPOCH = -1;
const NO_TRANSACTION = -1n;

/** The greatest int64 is rounded up on its way into a number, and would no longer fit. */
const toInt64 = (value: number): bigint => (value >= 2 ** 63 ? 2n ** 63n - 1n : BigInt(value));

export function encodeSnapshot(batches: readonly ProducedBatch[]): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + batches.length * ENTRY_BYTES);
  bytes.writeInt16BE(VERSION, 0);
  let position = bytes.writeInt32BE(batches.length, COUNT_POSITION);
  for (const batch of batches) {
    position = bytes.writeBigInt64BE(toInt64(batch.producerId), position);
    position = bytes.writeInt16BE(batch.epoch, position);
    position = bytes.writeInt32BE(batch.lastSequence, position);
    position = bytes.writeBigInt64BE(toInt64(batch.lastOffset), position);
    position = bytes.writeInt32BE(batch.lastOffset - batch.baseOffset, position);
    position = bytes.writeBigInt64BE(toInt64(batch.timestamp), position);
    position = bytes.writeInt32BE(NO_COORDINATOR_EPOCH, position);
    position = bytes.writeBigInt64BE(NO_TRANSACTION, position);
  }
  bytes.writeUInt32BE(crc32c(bytes.subarray(COUNT_POSITION)), CRC_POSITION);
  return bytes;
}

/** Undefined for a damaged snapshot. */
export function decodeSnapshot(bytes: Buffer): ProducedBatch[] | undefined {
  const isIntact =
    bytes.length >= HEADER_BYTES &&
    bytes.readInt16BE(0) === VERSION &&
    bytes.readUInt32BE(CRC_POSITION) === crc32c(bytes.subarray(COUNT_POSITION)) &&
    bytes.length === HEADER_BYTES + bytes.readInt32BE(COUNT_POSITION) * ENTRY_BYTES;
  if (!isIntact) return undefined;
  return Array.from({ length: bytes.readInt32BE(COUNT_POSITION) }, (_, index) =>
    decodeEntry(bytes.subarray(HEADER_BYTES + index * ENTRY_BYTES)),
  );
}

function decodeEntry(entry: Buffer): ProducedBatch {
  const lastSequence = entry.readInt32BE(10);
  const lastOffset = Number(entry.readBigInt64BE(14));
  const offsetDelta = entry.readInt32BE(22);
  return {
    producerId: Number(entry.readBigInt64BE(0)),
    epoch: entry.readInt16BE(8),
    baseSequence: (lastSequence - offsetDelta + SEQUENCE_MODULUS) % SEQUENCE_MODULUS,
    lastSequence,
    baseOffset: lastOffset - offsetDelta,
    lastOffset,
    timestamp: Number(entry.readBigInt64BE(26)),
  };
}
