import { slice } from './codec.ts';

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC_PREFIX = 0x184d2a5;
const Flag = { SINGLE_SEGMENT: 0x20, CHECKSUM: 0x04, DICTIONARY: 0x03 };
const BlockType = { RAW: 0, RUN: 1, COMPRESSED: 2 };
const DESCRIPTOR_POSITION = 4;
const WINDOW_POSITION = 5;
const MIN_WINDOW_LOG = 10;
const MAX_BLOCK_LOG = 17;
export const MAX_BLOCK_BYTES = 2 ** MAX_BLOCK_LOG;
/** More than a batch of the default size can hold. */
const MAX_FRAME_BLOCKS = 2 ** 20;

/** What can be told of a Zstandard frame (RFC 8878) without inflating it. */
export interface ZstdFrame {
  readonly bytes: Buffer;
  readonly windowBytes: number;
  /** Undefined when the writer was streaming, and did not know it. */
  readonly contentBytes: number | undefined;
  readonly blockCount: number;
  /** Without their headers. */
  readonly compressedBlocks: readonly Buffer[];
}

export function* zstdFrames(data: Buffer): Generator<ZstdFrame> {
  for (let rest = data; rest.length > 0;) {
    const magic = rest.readUInt32LE(0);
    if (magic >>> 4 === SKIPPABLE_MAGIC_PREFIX) {
      rest = rest.subarray(slice(rest, 0, 8 + rest.readUInt32LE(4)).length);
      continue;
    }
    if (magic !== FRAME_MAGIC) throw new Error('it is not a Zstandard frame');
    const frame = firstFrame(rest);
    rest = rest.subarray(frame.bytes.length);
    yield frame;
  }
}

function firstFrame(data: Buffer): ZstdFrame {
  const descriptor = data.readUInt8(DESCRIPTOR_POSITION);
  if (descriptor & Flag.DICTIONARY) throw new Error('it needs a dictionary');
  const isSingleSegment = (descriptor & Flag.SINGLE_SEGMENT) !== 0;
  const sizeFieldBytes = descriptor >> 6 === 0 ? Number(isSingleSegment) : 2 ** (descriptor >> 6);
  const sizePosition = isSingleSegment ? WINDOW_POSITION : WINDOW_POSITION + 1;
  const contentBytes = readContentSize(slice(data, sizePosition, sizeFieldBytes));

  let position = sizePosition + sizeFieldBytes;
  let blockCount = 0;
  const compressedBlocks: Buffer[] = [];
  for (let isLast = false; !isLast; blockCount++) {
    const header = data.readUIntLE(position, 3);
    if (header >> 3 > MAX_BLOCK_BYTES) throw new Error('a block is larger than the format allows');
    if (blockCount === MAX_FRAME_BLOCKS) throw new Error('it has too many blocks');
    const type = (header >> 1) & 3;
    if (type === BlockType.COMPRESSED) compressedBlocks.push(slice(data, position + 3, header >> 3));
    position += 3 + (type === BlockType.RUN ? 1 : header >> 3);
    isLast = (header & 1) === 1;
  }
  return {
    bytes: slice(data, 0, position + (descriptor & Flag.CHECKSUM ? 4 : 0)),
    windowBytes: isSingleSegment ? Number(contentBytes) : windowSize(data.readUInt8(WINDOW_POSITION)),
    contentBytes,
    blockCount,
    compressedBlocks,
  };
}

function readContentSize(field: Buffer): number | undefined {
  if (field.length === 0) return undefined;
  if (field.length === 8) return Number(field.readBigUInt64LE());
  return field.readUIntLE(0, field.length) + (field.length === 2 ? 256 : 0);
}

function windowSize(descriptor: number): number {
  return 2 ** (MIN_WINDOW_LOG + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
}

/** Streaming writers declare a window of megabytes for a frame of a few bytes. This declares what it can use. */
export function withNarrowedWindow(frame: ZstdFrame): ZstdFrame {
  const windowLog = MAX_BLOCK_LOG + Math.ceil(Math.log2(frame.blockCount));
  const hasWindowField = !(frame.bytes.readUInt8(DESCRIPTOR_POSITION) & Flag.SINGLE_SEGMENT);
  if (!hasWindowField || 2 ** windowLog >= frame.windowBytes) return frame;
  const bytes = Buffer.from(frame.bytes);
  bytes[WINDOW_POSITION] = (windowLog - MIN_WINDOW_LOG) << 3;
  return { ...frame, bytes, windowBytes: 2 ** windowLog };
}

/** A valid frame that holds `data` uncompressed. */
export function storedZstdFrame(data: Buffer): Buffer {
  const header = Buffer.alloc(WINDOW_POSITION + 1);
  header.writeUInt32LE(FRAME_MAGIC);
  header[WINDOW_POSITION] = (MAX_BLOCK_LOG - MIN_WINDOW_LOG) << 3;
  const parts: Buffer[] = [header];
  for (let start = 0, isLast = false; !isLast; start += MAX_BLOCK_BYTES) {
    const block = data.subarray(start, start + MAX_BLOCK_BYTES);
    isLast = start + block.length === data.length;
    const blockHeader = Buffer.allocUnsafe(3);
    blockHeader.writeUIntLE((block.length << 3) | (BlockType.RAW << 1) | Number(isLast), 0, 3);
    parts.push(blockHeader, block);
  }
  return Buffer.concat(parts);
}
