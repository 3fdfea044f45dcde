import { crc32c } from '@node-rs/crc32';
import {
  BATCH_HEADER_BYTES,
  type BatchOptions,
  buildBatch,
  COMPRESSIONS,
  recompressBatch,
} from '@odradek/protocol';
import type { Dice } from './dice.ts';
import { mutateBytes } from './mutate.ts';

const [LENGTH, LENGTH_END, CRC, ATTRIBUTES] = [8, 12, 17, 21];
const TIMESTAMPS = [1_700_000_000_000, 1_700_000_000_500, 0, -1, -(2 ** 63), 2 ** 53];

/** Twelve records from the reference compressor, streaming as clients do, with Huffman and sequence tables. */
const ZSTD_RECORD_COUNT = 12;
const ZSTD_PAYLOAD =
  'KLUv/QBo1QcAsowrJ5CrDXt13brT/H5CrWSL7O63PxkRo+kL/yN4fyNEJH9s///+/6eEpOxcyCWYpQw312mID0Oqw4MyOKZCwxEYbVBV' +
  'AooK8PTXJHPZb3or/vrDRyPeD16i1XSCJgCzhGF33VKj228La/XJjP2zZrZvpB+rmeQ4iTnycHsO62W7UqslpZXvByt+/aK6/bYuPzYG' +
  'n9dHWzGd0ldGilvtbdF+WF3S8LKRpi0uxAbMHG0CJShglWh1URRq/L8z4cQzkYUHMiqxPTyAysIh+YbN4pkJpCtD5Amby2MmCLcMCYwL' +
  'Kg1B8nU3oGM1Xd+W89seAE9A4W+FJ9xqKA==';

export function validBatch(dice: Dice, options: BatchOptions = {}): Buffer {
  const records = dice.some(4, () => ({
    key: Buffer.from(`key-${dice.below(3)}`),
    value: dice.chance(0.1) ? null : Buffer.alloc(dice.below(80), dice.bytes(5)),
    timestamp: TIMESTAMPS[dice.below(dice.chance(0.1) ? TIMESTAMPS.length : 2)],
    headers: dice.chance(0.3) ? [{ key: 'trace', value: dice.bytes(3) }] : [],
  }));
  const producer = dice.chance(0.3) && {
    producerId: dice.below(3),
    producerEpoch: dice.below(2),
    baseSequence: 0,
  };
  return buildBatch(records, { ...producer, ...options });
}

export function referenceZstdBatch(): Buffer {
  const header = buildBatch(Array<object>(ZSTD_RECORD_COUNT).fill({}), { compression: 'zstd' });
  return mended(header.subarray(0, BATCH_HEADER_BYTES), Buffer.from(ZSTD_PAYLOAD, 'base64'));
}

/** Damaged in its header, its records or its compressed stream, mostly with its length and CRC made right again. */
export function damagedBatch(dice: Dice): Buffer {
  const compression = dice.pick(COMPRESSIONS);
  const plain = validBatch(dice);
  const batch = compression === 'zstd' ? referenceZstdBatch() : recompressBatch(plain, compression);
  const [header, payload] = [batch.subarray(0, BATCH_HEADER_BYTES), batch.subarray(BATCH_HEADER_BYTES)];
  const withDamagedPayload = (source: Buffer): Buffer =>
    mended(source.subarray(0, BATCH_HEADER_BYTES), mutateBytes(dice, source.subarray(BATCH_HEADER_BYTES)));
  return dice.pick([
    () => mutateBytes(dice, batch),
    () => mended(Buffer.concat([mutateBytes(dice, header)], BATCH_HEADER_BYTES), payload),
    () => withDamagedPayload(batch),
    () => recompressBatch(withDamagedPayload(plain), compression),
  ])();
}

function mended(header: Buffer, payload: Buffer): Buffer {
  const batch = Buffer.concat([header, payload]);
  batch.writeInt32BE(batch.length - LENGTH_END, LENGTH);
  batch.writeUInt32BE(crc32c(batch.subarray(ATTRIBUTES)), CRC);
  return batch;
}
