import type * as Zlib from 'node:zlib';
import { lazyLibrary } from '../lazy-library.ts';

type Inflate = (data: Buffer, options: { maxOutputLength: number }) => Buffer;

/** Zstandard came with Node 22.15. */
type NodeZlib = typeof Zlib & { zstdCompressSync?: (data: Buffer) => Buffer; zstdDecompressSync?: Inflate };

export const nodeZlib = lazyLibrary('node:zlib') as () => NodeZlib;

/** Undefined if the output does not fit. */
export function inflateWithin(inflate: Inflate, data: Buffer, roomBytes: number): Buffer | undefined {
  try {
    return inflate(data, { maxOutputLength: Math.max(roomBytes, 1) });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}
