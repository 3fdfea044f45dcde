import type * as Snappy from 'snappy';
import { lazyLibrary } from '../lazy-library.ts';
import { Reader } from '../wire/reader.ts';
import { type Codec, inflateParts, slice } from './codec.ts';

const library = lazyLibrary('snappy') as () => typeof Snappy;

/** The framing of Java's snappy library: a magic number, two versions, then blocks led by their lengths. */
const XERIAL_HEADER = Buffer.from('\x82SNAPPY\0\0\0\0\x01\0\0\0\x01', 'latin1');
const XERIAL_MAGIC_BYTES = 8;
const XERIAL_BLOCK_BYTES = 32 * 1024;
/** The densest element of the format copies 64 bytes and takes 3. */
const MAX_RATIO = 22;

/** Writes xerial framing, which every client reads. Reads that and bare blocks, since clients send both. */
export const snappy: Codec = {
  compress(data) {
    const parts: Buffer[] = [XERIAL_HEADER];
    for (let start = 0; start < data.length; start += XERIAL_BLOCK_BYTES) {
      const block = library().compressSync(data.subarray(start, start + XERIAL_BLOCK_BYTES));
      const length = Buffer.allocUnsafe(4);
      length.writeUInt32BE(block.length);
      parts.push(length, block);
    }
    return Buffer.concat(parts);
  },
  decompress: (data, maxBytes) =>
    inflateParts(isXerial(data) ? xerialBlocks(data) : [data], maxBytes, inflateBlock),
};

function isXerial(data: Buffer): boolean {
  return (
    data.length >= XERIAL_HEADER.length &&
    data.compare(XERIAL_HEADER, 0, XERIAL_MAGIC_BYTES, 0, XERIAL_MAGIC_BYTES) === 0
  );
}

function* xerialBlocks(data: Buffer): Generator<Buffer> {
  for (let position = XERIAL_HEADER.length; position < data.length;) {
    const block = slice(data, position + 4, data.readUInt32BE(position));
    position += 4 + block.length;
    yield block;
  }
}

/** A block starts with its inflated length, which the library allocates unchecked. */
function inflateBlock(block: Buffer, roomBytes: number): Buffer | undefined {
  const claimedBytes = new Reader(block).unsignedVarint();
  if (claimedBytes > block.length * MAX_RATIO) throw new Error('a block claims more than it can hold');
  return claimedBytes > roomBytes
    ? undefined
    : (library().uncompressSync(block, { asBuffer: true }) as Buffer);
}
