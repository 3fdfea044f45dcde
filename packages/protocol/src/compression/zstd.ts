import assert from 'node:assert/strict';
import { type Codec, DecompressionLimitError } from './codec.ts';
import { zstdLibrary } from './zstd-library.ts';

/** Kafka's default. */
const DEFAULT_LEVEL = 3;
/** ZSTD_error_dstSize_tooSmall */
const OUTPUT_TOO_SMALL = -70;
const FRAME_MAGIC = 0xfd2fb528;
const Flag = { SINGLE_SEGMENT: 0x20, CHECKSUM: 0x04, DICTIONARY: 0x03 };
const RUN_BLOCK = 1;
/** Stands for 128 MiB, the most that a consumer's decoder accepts by default. */
const MAX_WINDOW_DESCRIPTOR = (27 - 10) << 3;

/** The same library on every Node, so that all of them accept the same batches. */
export const zstd: Codec = {
  compress(data, level = DEFAULT_LEVEL) {
    const library = zstdLibrary();
    const roomBytes = library._ZSTD_compressBound(data.length);
    return transform(data, roomBytes, (output, input) =>
      library._ZSTD_compress(output, roomBytes, input, data.length, level),
    );
  },

  decompress(data, maxBytes) {
    const inflated = transform(data, maxBytes, (output, input) =>
      zstdLibrary()._ZSTD_decompress(output, maxBytes, input, data.length),
    );
    checkWindows(data);
    return inflated;
  },
};

/** Room that is not written to costs no memory. */
function transform(data: Buffer, roomBytes: number, call: (output: number, input: number) => number): Buffer {
  const library = zstdLibrary();
  const input = library._malloc(data.length + roomBytes);
  assert(input !== 0, 'Zstandard is out of memory');
  try {
    library.HEAPU8.set(data, input);
    const output = input + data.length;
    const result = call(output, input);
    if (result === OUTPUT_TOO_SMALL) throw new DecompressionLimitError(roomBytes);
    if (result < 0) throw new Error(`the library gives error ${-result}`);
    return Buffer.from(library.HEAPU8.subarray(output, output + result));
  } finally {
    library._free(input);
  }
}

/** Decoding in one piece needs no window, but consumers stream. The frames (RFC 8878) are sound by now. */
function checkWindows(frames: Buffer): void {
  for (let position = 0; position < frames.length;) {
    if (frames.readUInt32LE(position) !== FRAME_MAGIC) {
      // A skippable frame.
      position += 8 + frames.readUInt32LE(position + 4);
      continue;
    }
    const flags = frames.readUInt8(position + 4);
    const hasWindow = !(flags & Flag.SINGLE_SEGMENT);
    if (flags & Flag.DICTIONARY) throw new Error('it needs a dictionary');
    if (hasWindow && frames.readUInt8(position + 5) > MAX_WINDOW_DESCRIPTOR)
      throw new Error('its window is too wide');
    const sizeFieldBytes = flags >> 6 === 0 ? Number(!hasWindow) : 2 ** (flags >> 6);
    position += 5 + Number(hasWindow) + sizeFieldBytes;
    for (let isLast = false; !isLast;) {
      const block = frames.readUIntLE(position, 3);
      position += 3 + (((block >> 1) & 3) === RUN_BLOCK ? 1 : block >> 3);
      isLast = (block & 1) === 1;
    }
    if (flags & Flag.CHECKSUM) position += 4;
  }
}
