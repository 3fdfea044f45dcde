// Kafka's CRC leaves out a batch's offset and leader epoch, and says nothing of batches that are missing.
// So a segment keeps a running checksum of its batches' headers, each of which holds the CRC of the rest.
import {
  batchBaseOffset,
  batchChecksum,
  batchLastOffset,
  batchLeaderEpoch,
  batchMaxTimestamp,
  readInt64,
  writeInt64,
} from '@odradek/protocol';

export const NO_TIMESTAMP = -1;
/** No batch has it, so a segment's first batch is never predictable. */
const EPOCH_AT_START = -2;

/** A place between two batches of a segment, and a summary of all the batches before it. */
export interface Boundary {
  readonly position: number;
  /** The offset after the last of them. */
  readonly offset: number;
  readonly maxTimestamp: number;
  readonly leaderEpoch: number;
  readonly checksum: number;
}

// An index entry, big-endian. The offset is counted from the segment's.
const [POSITION, OFFSET, MAX_TIMESTAMP, LEADER_EPOCH, CHECKSUM, OWN_CHECKSUM] = [0, 4, 8, 16, 20, 24];
export const ENTRY_BYTES = 28;

export function startBoundary(offset: number): Boundary {
  return { position: 0, offset, maxTimestamp: NO_TIMESTAMP, leaderEpoch: EPOCH_AT_START, checksum: 0 };
}

export function boundaryAfter(before: Boundary, batch: Buffer): Boundary {
  // A greater timestamp would not come back from the file as the same number.
  const timestamp = Math.min(batchMaxTimestamp(batch), Number.MAX_SAFE_INTEGER);
  return {
    position: before.position + batch.length,
    offset: batchLastOffset(batch) + 1,
    maxTimestamp: Math.max(before.maxTimestamp, timestamp),
    leaderEpoch: batchLeaderEpoch(batch),
    checksum: withHeader(before.checksum, batch),
  };
}

/** Whether the fields that the batch's CRC leaves out follow from the batch before. */
export function isPredictable(before: Boundary, batch: Buffer): boolean {
  return batchBaseOffset(batch) === before.offset && batchLeaderEpoch(batch) === before.leaderEpoch;
}

/** Whether these batches have the very headers that were written between two boundaries. */
export function haveHeaders(batches: readonly Buffer[], from: Boundary, to: Boundary): boolean {
  let { position, checksum } = from;
  for (const batch of batches) {
    position += batch.length;
    checksum = withHeader(checksum, batch);
  }
  return position === to.position && checksum === to.checksum;
}

export function encodeBoundaries(boundaries: readonly Boundary[], baseOffset: number): Buffer {
  const bytes = Buffer.allocUnsafe(boundaries.length * ENTRY_BYTES);
  for (const [slot, boundary] of boundaries.entries()) {
    const start = slot * ENTRY_BYTES;
    bytes.writeUInt32BE(boundary.position, start + POSITION);
    bytes.writeUInt32BE(boundary.offset - baseOffset, start + OFFSET);
    writeInt64(bytes, boundary.maxTimestamp, start + MAX_TIMESTAMP);
    bytes.writeInt32BE(boundary.leaderEpoch, start + LEADER_EPOCH);
    bytes.writeInt32BE(boundary.checksum, start + CHECKSUM);
    bytes.writeInt32BE(entryChecksum(bytes, start, baseOffset), start + OWN_CHECKSUM);
  }
  return bytes;
}

/** Undefined for an entry that is cut short or fails its own checksum. */
export function decodeBoundary(bytes: Buffer, start: number, baseOffset: number): Boundary | undefined {
  if (start + ENTRY_BYTES > bytes.length) return undefined;
  if (bytes.readInt32BE(start + OWN_CHECKSUM) !== entryChecksum(bytes, start, baseOffset)) return undefined;
  return {
    position: bytes.readUInt32BE(start + POSITION),
    offset: baseOffset + bytes.readUInt32BE(start + OFFSET),
    maxTimestamp: readInt64(bytes, start + MAX_TIMESTAMP),
    leaderEpoch: bytes.readInt32BE(start + LEADER_EPOCH),
    checksum: bytes.readInt32BE(start + CHECKSUM),
  };
}

function withHeader(checksum: number, batch: Buffer): number {
  // Raw words: a damaged offset may be too great for a number to hold exactly.
  const withOffset = mix(mix(checksum, batch.readInt32BE(0)), batch.readInt32BE(4));
  const offsetCount = batchLastOffset(batch) - batchBaseOffset(batch);
  return mix(
    mix(mix(mix(withOffset, offsetCount), batch.length), batchLeaderEpoch(batch)),
    batchChecksum(batch),
  );
}

function entryChecksum(bytes: Buffer, start: number, baseOffset: number): number {
  let checksum = mix(0, baseOffset);
  for (let field = 0; field < OWN_CHECKSUM; field += 4)
    checksum = mix(checksum, bytes.readInt32BE(start + field));
  return checksum;
}

/**
 * Each step can be undone, so a change to any one word always shows. It runs for every batch, where a call
 * into the native CRC would cost more than the sum.
 */
function mix(checksum: number, word: number): number {
  const product = Math.imul(checksum ^ word, 0x9e3779b1);
  return ((product ^ (product >>> 15)) + 1) | 0;
}
