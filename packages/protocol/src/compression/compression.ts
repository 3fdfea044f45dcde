import { ErrorCode } from '../error-codes.ts';
import { KafkaError } from '../errors.ts';
import type { Codec } from './codec.ts';
import { gzip } from './gzip.ts';
import { lz4 } from './lz4.ts';
import { snappy } from './snappy.ts';
import { zstd } from './zstd.ts';

/** In the order of their ids in a batch's attributes. */
export const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

/** The most that one batch may inflate to. A megabyte of gzip can hold a gigabyte. */
export const MAX_DECOMPRESSED_BYTES = 128 * 1024 * 1024;

const CODECS: Record<Exclude<Compression, 'none'>, Codec> = { gzip, snappy, lz4, zstd };

export function compress(compression: Compression, data: Buffer, level?: number): Buffer {
  return compression === 'none' ? data : CODECS[compression].compress(data, level);
}

/** Throws a KafkaError: MESSAGE_TOO_LARGE beyond `maxBytes`, and INVALID_RECORD for bad input. */
export function decompress(
  compression: Compression,
  data: Buffer,
  maxBytes = MAX_DECOMPRESSED_BYTES,
): Buffer {
  if (compression === 'none') return data;
  try {
    return CODECS[compression].decompress(data, maxBytes);
  } catch (error) {
    if (error instanceof KafkaError) throw error;
    const reason = error instanceof Error ? error.message : String(error);
    throw new KafkaError(ErrorCode.INVALID_RECORD, `The batch is not valid ${compression}: ${reason}`);
  }
}
