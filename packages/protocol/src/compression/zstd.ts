import type * as Fzstd from 'fzstd';
import { lazyLibrary } from '../lazy-library.ts';
import { type Codec, DecompressionLimitError, inflateParts } from './codec.ts';
import { inflateWithin, nodeZlib } from './node-zlib.ts';
import { checkBlocks } from './zstd-blocks.ts';
import {
  MAX_BLOCK_BYTES,
  storedZstdFrame,
  withNarrowedWindow,
  type ZstdFrame,
  zstdFrames,
} from './zstd-frames.ts';

const fzstd = lazyLibrary('fzstd') as () => typeof Fzstd;

/** The most that the reference decoder, and so a consumer, accepts by default. */
const MAX_WINDOW_BYTES = 2 ** 27;
/** fzstd shifts its whole window after each block, so tiny blocks in a wide window could stall the broker. */
const MAX_SHIFTED_BYTES_PER_OUTPUT_BYTE = 32;
const MIN_SHIFTED_BYTES = 2 ** 25;

export function canCompressZstd(): boolean {
  return nodeZlib().zstdCompressSync !== undefined;
}

/** Node's own where it has one. Otherwise fzstd, which only reads: what is written is then valid, but no smaller. */
export const zstd: Codec = {
  compress: (data) => (nodeZlib().zstdCompressSync ?? storedZstdFrame)(data),

  decompress(data, maxBytes) {
    const native = nodeZlib().zstdDecompressSync;
    const maxShiftedBytes = Math.max(maxBytes * MAX_SHIFTED_BYTES_PER_OUTPUT_BYTE, MIN_SHIFTED_BYTES);
    let shiftedBytes = 0;
    return inflateParts(zstdFrames(data), maxBytes, (declared, roomBytes) => {
      if ((declared.contentBytes ?? 0) > roomBytes) return undefined;
      if (declared.windowBytes > MAX_WINDOW_BYTES) throw new Error('its window is too wide');
      if (native) return inflateWithin(native, declared.bytes, roomBytes);
      const frame = withNarrowedWindow(declared);
      shiftedBytes += frame.blockCount * Math.max(frame.windowBytes, MAX_BLOCK_BYTES);
      return shiftedBytes > maxShiftedBytes ? undefined : inflateInJavaScript(frame, roomBytes);
    });
  },
};

function inflateInJavaScript(frame: ZstdFrame, roomBytes: number): Buffer {
  checkBlocks(frame, roomBytes);
  const blocks: Uint8Array[] = [];
  let outputBytes = 0;
  const stream = new (fzstd().Decompress)((block) => {
    outputBytes += block.length;
    if (outputBytes > roomBytes) throw new DecompressionLimitError(roomBytes);
    blocks.push(block);
  });
  stream.push(frame.bytes, true);
  if (outputBytes !== (frame.contentBytes ?? outputBytes))
    throw new Error('its size is not the one it declares');
  return Buffer.concat(blocks);
}
