import type * as Zlib from 'node:zlib';
import { lazyLibrary } from '../lazy-library.ts';
import { type Codec, inflateParts } from './codec.ts';

const zlib = lazyLibrary('node:zlib') as () => typeof Zlib;

export const gzip: Codec = {
  compress: (data, level = -1) => zlib().gzipSync(data, { level }),
  decompress: (data, maxBytes) => inflateParts([data], maxBytes, inflateWithin),
};

/** Undefined if the output does not fit. */
function inflateWithin(data: Buffer, roomBytes: number): Buffer | undefined {
  try {
    return zlib().gunzipSync(data, { maxOutputLength: Math.max(roomBytes, 1) });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}
