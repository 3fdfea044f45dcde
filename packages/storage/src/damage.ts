import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { OffsetRange } from './log.ts';

/** Each is a part of a line of the checkpoint. */
const MAX_RANGES = 1000;

export function describeRange({ startOffset, endOffset }: OffsetRange): string {
  return `${startOffset} to ${endOffset - 1}`;
}

export function describeRanges(ranges: readonly OffsetRange[]): string {
  return ranges.map(describeRange).join(', ');
}

export function rangeAt(ranges: readonly OffsetRange[], offset: number): OffsetRange | undefined {
  return ranges.find(({ startOffset, endOffset }) => startOffset <= offset && offset < endOffset);
}

/** The files do not hold what was written at these offsets. */
export class DamagedRangeError extends KafkaError {
  readonly range: OffsetRange;

  constructor(range: OffsetRange) {
    super(ErrorCode.CORRUPT_MESSAGE, `The records at offsets ${describeRange(range)} are damaged`);
    this.range = range;
  }
}

/** Ranges ascend and never touch. Returns the same list if it covers the new one already. */
export function withRange(ranges: readonly OffsetRange[], added: OffsetRange): readonly OffsetRange[] {
  let { startOffset, endOffset } = added;
  const isKnown = ranges.some((range) => range.startOffset <= startOffset && endOffset <= range.endOffset);
  if (isKnown || endOffset <= startOffset) return ranges;
  const before = ranges.filter((range) => range.endOffset < startOffset);
  const after = ranges.filter((range) => range.startOffset > endOffset);
  const joined = ranges.slice(before.length, ranges.length - after.length);
  if (before.length + after.length >= MAX_RANGES) joined.push((before.pop() ?? after.shift()) as OffsetRange);
  for (const range of joined) {
    startOffset = Math.min(startOffset, range.startOffset);
    endOffset = Math.max(endOffset, range.endOffset);
  }
  return [...before, { startOffset, endOffset }, ...after];
}

export function clipRange(range: OffsetRange, startOffset: number, endOffset: number): OffsetRange {
  return {
    startOffset: Math.max(range.startOffset, startOffset),
    endOffset: Math.min(range.endOffset, endOffset),
  };
}

/** Returns the same list if all of it lies between the two offsets. */
export function clipRanges(
  ranges: readonly OffsetRange[],
  startOffset: number,
  endOffset: number,
): readonly OffsetRange[] {
  if (ranges.every((range) => range.startOffset >= startOffset && range.endOffset <= endOffset))
    return ranges;
  return ranges
    .map((range) => clipRange(range, startOffset, endOffset))
    .filter((range) => range.startOffset < range.endOffset);
}
