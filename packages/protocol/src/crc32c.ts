import type * as Crc32 from '@node-rs/crc32';
import { lazyLibrary } from './lazy-library.ts';

const library = lazyLibrary('@node-rs/crc32') as () => typeof Crc32;

/** The checksum of record batches, which the broker's own files use too. */
export function crc32c(data: Uint8Array | string): number {
  return library().crc32c(data);
}
