import type * as Lz4 from 'lz4-napi';
import { lazyLibrary } from '../lazy-library.ts';
import { type Codec, DecompressionLimitError, maxPartCount, slice } from './codec.ts';

const library = lazyLibrary('lz4-napi') as () => typeof Lz4;

const FRAME_MAGIC = 0x184d2204;
const Flag = { INDEPENDENT_BLOCKS: 0x20, BLOCK_CHECKSUMS: 0x10, CONTENT_SIZE: 0x08, CONTENT_CHECKSUM: 0x04 };
const STORED_BLOCK = 0x80000000;
/** Each further byte of a match's length adds at most 255. */
const MAX_RATIO = 255;

interface Block {
  readonly data: Buffer;
  readonly isStored: boolean;
  readonly maxOutputBytes: number;
}

export const lz4: Codec = {
  compress: (data) => library().compressFrameSync(data),

  /** The library's frame call verifies the checksums but cannot bound its output, so that is done first. */
  decompress(data, maxBytes) {
    if (!fits(data, maxBytes, (block) => block.maxOutputBytes) && !fits(data, maxBytes, inflatedBytes)) {
      throw new DecompressionLimitError(maxBytes);
    }
    return library().decompressFrameSync(data);
  },
};

function fits(frame: Buffer, maxBytes: number, measure: (block: Block) => number): boolean {
  let totalBytes = 0;
  let blocksLeft = maxPartCount(maxBytes);
  for (const block of blocksOf(frame)) {
    if (--blocksLeft < 0) return false;
    totalBytes += measure(block);
    if (totalBytes > maxBytes) return false;
  }
  return true;
}

function inflatedBytes({ data, isStored, maxOutputBytes }: Block): number {
  if (isStored) return data.length;
  const capacity = Buffer.allocUnsafe(4);
  capacity.writeUInt32LE(maxOutputBytes);
  return library().uncompressSync(Buffer.concat([capacity, data])).length;
}

function* blocksOf(frame: Buffer): Generator<Block> {
  if (frame.readUInt32LE(0) !== FRAME_MAGIC) throw new Error('it is not an LZ4 frame');
  const flags = frame.readUInt8(4);
  if (!(flags & Flag.INDEPENDENT_BLOCKS))
    throw new Error('its blocks are linked, which Java clients cannot read');
  const maxBlockBytes = 2 ** (8 + 2 * ((frame.readUInt8(5) >> 4) & 7));
  let position = flags & Flag.CONTENT_SIZE ? 15 : 7;
  for (let word = frame.readUInt32LE(position); word !== 0; word = frame.readUInt32LE(position)) {
    const isStored = word >= STORED_BLOCK;
    const data = slice(frame, position + 4, word % STORED_BLOCK);
    const maxOutputBytes = isStored ? data.length : Math.min(maxBlockBytes, data.length * MAX_RATIO);
    yield { data, isStored, maxOutputBytes };
    position += 4 + data.length + (flags & Flag.BLOCK_CHECKSUMS ? 4 : 0);
  }
  if (position + (flags & Flag.CONTENT_CHECKSUM ? 8 : 4) !== frame.length) {
    throw new Error('the frame does not end where the batch does');
  }
}
