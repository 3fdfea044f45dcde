// fzstd trusts what a compressed block says of itself: twenty bytes can make it copy gigabytes, or loop for
// ever, before it returns anything that could be counted. So each block is measured first, without inflating it.
import { DecompressionLimitError, slice } from './codec.ts';
import { MAX_BLOCK_BYTES, type ZstdFrame } from './zstd-frames.ts';
import { bitsAt, buildTable, type FseTable, readDistribution } from './zstd-tables.ts';

const LiteralsType = { RAW: 0, RUN: 1, HUFFMAN: 2 };
const TableMode = { PREDEFINED: 0, RUN: 1, DESCRIBED: 2 };
const FIRST_DIRECT_WEIGHTS_HEADER = 128;
const WEIGHT_LIMITS = { maxAccuracyLog: 6, maxSymbol: 255 };

const times = (count: number, value: number): number[] => Array<number>(count).fill(value);

// The three codes of a sequence, as RFC 8878 defines them in section 3.1.1.3.2.
const LITERAL_LENGTHS = {
  maxAccuracyLog: 9,
  maxSymbol: 35,
  accuracyLog: 6,
  counts: [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, -1)],
  ...lengthCodes(0, [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]),
};
const OFFSETS = {
  maxAccuracyLog: 8,
  maxSymbol: 31,
  accuracyLog: 5,
  counts: [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, -1)],
};
const MATCH_LENGTHS = {
  maxAccuracyLog: 9,
  maxSymbol: 52,
  accuracyLog: 6,
  counts: [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)],
  ...lengthCodes(3, [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]),
};

type Tables = readonly [literalLengths: FseTable, offsets: FseTable, matchLengths: FseTable];

/** Each code's lengths begin where those of the one before end. */
function lengthCodes(shortest: number, extraBits: number[]): { extraBits: Uint8Array; bases: Int32Array } {
  let next = shortest;
  return {
    extraBits: Uint8Array.from(extraBits),
    bases: Int32Array.from(extraBits, (bitCount) => (next += 2 ** bitCount) - 2 ** bitCount),
  };
}

/** Throws unless each compressed block stays within the size that the format allows, and all within `roomBytes`. */
export function checkBlocks({ compressedBlocks, windowBytes }: ZstdFrame, roomBytes: number): void {
  let inflatedBytes = 0;
  let tables: Tables | undefined;
  for (const block of compressedBlocks) {
    const { literalBytes, end } = readLiterals(block);
    let matchBytes = 0;
    if (block.readUInt8(end) !== 0) {
      const section = readSequencesHeader(block.subarray(end), tables);
      tables = section.tables;
      matchBytes = measureMatches(section.stream, section.sequenceCount, tables, literalBytes);
    }
    if (literalBytes + matchBytes > Math.min(windowBytes, MAX_BLOCK_BYTES))
      throw new Error('a block inflates to more than the format allows');
    inflatedBytes += literalBytes + matchBytes;
    if (inflatedBytes > roomBytes) throw new DecompressionLimitError(roomBytes);
  }
}

function readLiterals(block: Buffer): { literalBytes: number; end: number } {
  const type = block.readUInt8(0) & 3;
  const sizeFormat = bitsAt(block, 2, 2);
  if (type === LiteralsType.RAW || type === LiteralsType.RUN) {
    const headerBytes = sizeFormat % 2 === 0 ? 1 : sizeFormat === 1 ? 2 : 3;
    const literalBytes = block.readUIntLE(0, headerBytes) >> (headerBytes === 1 ? 3 : 4);
    return { literalBytes, end: headerBytes + (type === LiteralsType.RAW ? literalBytes : 1) };
  }
  const headerBytes = Math.max(sizeFormat, 1) + 2;
  const sizeRange = 2 ** (4 * headerBytes - 2);
  const sizes = Math.floor(block.readUIntLE(0, headerBytes) / 16);
  const content = slice(block, headerBytes, Math.floor(sizes / sizeRange));
  if (type === LiteralsType.HUFFMAN) checkWeights(content);
  return { literalBytes: sizes % sizeRange, end: headerBytes + content.length };
}

/** Weights are read until their bits run out, and a table with one symbol reads no bits. */
function checkWeights(tree: Buffer): void {
  if (tree.readUInt8(0) >= FIRST_DIRECT_WEIGHTS_HEADER) return;
  const { counts, accuracyLog, end } = readDistribution(tree, 1, WEIGHT_LIMITS);
  if (end > tree.length || counts.includes(2 ** accuracyLog)) throw new Error('a Huffman tree has no end');
}

function readSequencesHeader(
  section: Buffer,
  previous: Tables | undefined,
): { sequenceCount: number; tables: Tables; stream: Buffer } {
  let position = 0;
  const byte = (): number => section.readUInt8(position++);
  const first = byte();
  const sequenceCount =
    first < 0x80 ? first : first < 0xff ? (first - 0x80) * 256 + byte() : 0x7f00 + byte() + byte() * 256;
  const modes = byte();
  const readTable = (code: typeof OFFSETS, index: 0 | 1 | 2): FseTable => {
    const mode = (modes >> (6 - 2 * index)) & 3;
    if (mode === TableMode.PREDEFINED) return buildTable(code);
    if (mode === TableMode.RUN) {
      const symbol = byte();
      if (symbol > code.maxSymbol) throw new Error('a table has an unknown symbol');
      return buildTable({ accuracyLog: 0, counts: [...times(symbol, 0), 1] });
    }
    if (mode === TableMode.DESCRIBED) {
      const distribution = readDistribution(section, position, code);
      position = distribution.end;
      return buildTable(distribution);
    }
    if (!previous) throw new Error('a block repeats a table that no block has given');
    return previous[index];
  };
  const tables = [readTable(LITERAL_LENGTHS, 0), readTable(OFFSETS, 1), readTable(MATCH_LENGTHS, 2)] as const;
  return { sequenceCount, tables, stream: section.subarray(position) };
}

/** The stream is read backwards, from below its highest set bit. Every batch pays for this loop. */
function measureMatches(stream: Buffer, sequenceCount: number, tables: Tables, literalBytes: number): number {
  const [literals, offsets, matches] = tables;
  let bit = stream.length * 8 + 23 - Math.clz32(stream.readUInt8(stream.length - 1));
  let literalState = bitsAt(stream, (bit -= literals.accuracyLog), literals.accuracyLog);
  let offsetState = bitsAt(stream, (bit -= offsets.accuracyLog), offsets.accuracyLog);
  let matchState = bitsAt(stream, (bit -= matches.accuracyLog), matches.accuracyLog);
  let matchBytes = 0;
  let literalBytesLeft = literalBytes;
  for (let sequencesLeft = sequenceCount; sequencesLeft > 0 && bit >= 0; sequencesLeft--) {
    bit -= offsets.symbols[offsetState] ?? 0;
    const matchCode = matches.symbols[matchState] ?? 0;
    const matchBits = MATCH_LENGTHS.extraBits[matchCode] ?? 0;
    matchBytes += (MATCH_LENGTHS.bases[matchCode] ?? 0) + bitsAt(stream, (bit -= matchBits), matchBits);
    const literalCode = literals.symbols[literalState] ?? 0;
    const literalBits = LITERAL_LENGTHS.extraBits[literalCode] ?? 0;
    literalBytesLeft -=
      (LITERAL_LENGTHS.bases[literalCode] ?? 0) + bitsAt(stream, (bit -= literalBits), literalBits);
    if (sequencesLeft === 1) break;
    let stepBits = literals.bitCounts[literalState] ?? 0;
    literalState = (literals.baselines[literalState] ?? 0) + bitsAt(stream, (bit -= stepBits), stepBits);
    stepBits = matches.bitCounts[matchState] ?? 0;
    matchState = (matches.baselines[matchState] ?? 0) + bitsAt(stream, (bit -= stepBits), stepBits);
    stepBits = offsets.bitCounts[offsetState] ?? 0;
    offsetState = (offsets.baselines[offsetState] ?? 0) + bitsAt(stream, (bit -= stepBits), stepBits);
  }
  if (bit !== 0 || literalBytesLeft < 0) throw new Error("a block's sequences do not add up");
  return matchBytes;
}
