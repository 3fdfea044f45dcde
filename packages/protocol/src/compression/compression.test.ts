import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { describe, expect, test } from 'vitest';
import { ErrorCode, KafkaError } from '../index.ts';
import { compress, decompress } from './compression.ts';

const tooLarge = expect.objectContaining({ code: ErrorCode.MESSAGE_TOO_LARGE });
const invalid = expect.objectContaining({ code: ErrorCode.INVALID_RECORD });
const text = Buffer.alloc(300_000, 'The cares of a family man. ');

describe.each(['gzip', 'snappy', 'lz4', 'zstd'] as const)('%s', (codec) => {
  test('round-trips, up to a limit of exactly its size', () => {
    for (const data of [Buffer.from('x'), text, randomBytes(131_072), Buffer.alloc(5_000_000)]) {
      const compressed = compress(codec, data);
      expect(decompress(codec, compressed, data.length).equals(data)).toBe(true);
      expect(() => decompress(codec, compressed, data.length - 1)).toThrow(tooLarge);
    }
  });

  test('makes text smaller', () => {
    expect(compress(codec, text).length).toBeLessThan(text.length / 10);
  });

  test('refuses a stream that is cut short', () => {
    expect(() => decompress(codec, compress(codec, text).subarray(0, -3))).toThrow(invalid);
  });

  test('damage gives bounded output or a KafkaError', () => {
    const compressed = compress(codec, text.subarray(0, 300));
    fc.assert(
      fc.property(
        fc.array(fc.tuple(fc.nat(compressed.length - 1), fc.nat(255)), { maxLength: 3 }),
        (changes) => {
          const damaged = Buffer.from(compressed);
          for (const [position, byte] of changes) damaged[position] = byte;
          try {
            expect(decompress(codec, damaged, 1000).length).toBeLessThanOrEqual(1000);
          } catch (error) {
            expect(error).toBeInstanceOf(KafkaError);
          }
        },
      ),
      { numRuns: 500 },
    );
  });
});

test('snappy reads a bare block, and does not believe its length', () => {
  expect(decompress('snappy', compressSync(text)).equals(text)).toBe(true);
  expect(() => decompress('snappy', Buffer.from('ffffff0f00', 'hex'))).toThrow(
    'claims more than it can hold',
  );
});

test('lz4 refuses what a Java consumer would: linked blocks and wrong checksums', () => {
  const frame = compressFrameSync(text, { blockChecksums: true, contentChecksum: true });
  expect(decompress('lz4', frame).equals(text)).toBe(true);
  const flipped = (position: number, bits: number) => {
    const copy = Buffer.from(frame);
    copy[position] ^= bits;
    return copy;
  };
  expect(() => decompress('lz4', flipped(4, 0x20))).toThrow('linked');
  expect(() => decompress('lz4', flipped(6, 1))).toThrow(invalid);
  expect(() => decompress('lz4', flipped(frame.length - 1, 1))).toThrow(invalid);
  expect(() => decompress('lz4', Buffer.concat([frame, frame]))).toThrow(invalid);
});

describe('zstd', () => {
  /** Each block is four bytes that stand for a run of the letter a. */
  function runs(windowLog: number, blockCount: number, runBytes: number) {
    const blocks = Buffer.alloc(4 * blockCount, 'a');
    for (let index = 0; index < blockCount; index++) {
      blocks.writeUIntLE((runBytes << 3) | 2 | Number(index === blockCount - 1), 4 * index, 3);
    }
    return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]), blocks]);
  }

  test('reads several frames, and skips skippable ones', () => {
    const skippable = Buffer.from('502a4d1802000000ffff', 'hex');
    expect(decompress('zstd', Buffer.concat([runs(21, 2, 2), skippable, runs(27, 1, 3)])).toString()).toBe(
      'aaaaaaa',
    );
  });

  test('stops a small frame that declares no size and inflates to a gigabyte', () => {
    expect(() => decompress('zstd', runs(17, 8192, 131_072), 1_000_000)).toThrow(tooLarge);
  });

  const frameOf = (block: string) => {
    const header = Buffer.from('28b52ffd0038000000', 'hex');
    header.writeUIntLE(((block.length / 2) << 3) | 5, 6, 3);
    return Buffer.concat([header, Buffer.from(block, 'hex')]);
  };

  test('refuses a block of a few bytes whose matches add up to gigabytes', () => {
    // One literal, then 98,047 sequences that copy 65,539 bytes each or 34 each, or 2 that copy 131,074.
    expect(() => decompress('zstd', frameOf('0861ffffff5400003401'))).toThrow(invalid);
    expect(() => decompress('zstd', frameOf('0861ffffff5400001f01'))).toThrow(invalid);
    expect(() => decompress('zstd', frameOf('08610254000034ffffffff01'))).toThrow(invalid);
    expect(decompress('zstd', frameOf('0861015401001f01')).toString()).toBe('a'.repeat(35));
  });

  test('refuses a Huffman tree whose weights take no bits, and so never end', () => {
    expect(() => decompress('zstd', frameOf('12800104f003ffff0100'))).toThrow(invalid);
  });

  test('refuses a window that no consumer would accept, in any frame', () => {
    const sound = [1, 300, 300_000].map((sizeBytes) => compress('zstd', text.subarray(0, sizeBytes)));
    expect(() => decompress('zstd', runs(30, 1, 1))).toThrow('window is too wide');
    expect(() => decompress('zstd', Buffer.concat([...sound, runs(28, 1, 1)]))).toThrow('window is too wide');
  });

  test('does not believe a declared size of gigabytes', () => {
    expect(() => decompress('zstd', Buffer.from('28b52ffda0000000700b000061', 'hex'))).toThrow(invalid);
  });
});
