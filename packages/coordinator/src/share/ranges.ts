/** Unlike a log's ranges, it includes its last offset, as the share protocol does. */
export interface Range {
  readonly firstOffset: number;
  readonly lastOffset: number;
}

/** Offsets over which neither of two lists changes. At least one of them covers it. */
export interface Piece<Left, Right> extends Range {
  readonly left: Left | undefined;
  readonly right: Right | undefined;
}

export const sizeOf = ({ firstOffset, lastOffset }: Range): number => lastOffset - firstOffset + 1;

/** Cuts two lists, each in order and without overlaps, wherever a range of either begins or ends. */
export function* align<Left extends Range, Right extends Range>(
  lefts: readonly Left[],
  rights: readonly Right[],
  fromOffset: number,
): Generator<Piece<Left, Right>> {
  for (let leftIndex = 0, rightIndex = 0, offset = fromOffset; ;) {
    while (endsBefore(lefts[leftIndex], offset)) leftIndex++;
    while (endsBefore(rights[rightIndex], offset)) rightIndex++;
    const [nextLeft, nextRight] = [lefts[leftIndex], rights[rightIndex]];
    if (!nextLeft && !nextRight) return;
    const nextOffset = Math.min(nextLeft?.firstOffset ?? Infinity, nextRight?.firstOffset ?? Infinity);
    const firstOffset = Math.max(offset, nextOffset);
    const lastOffset = Math.min(lastUnchanged(nextLeft, firstOffset), lastUnchanged(nextRight, firstOffset));
    yield {
      firstOffset,
      lastOffset,
      left: nextLeft && nextLeft.firstOffset <= firstOffset ? nextLeft : undefined,
      right: nextRight && nextRight.firstOffset <= firstOffset ? nextRight : undefined,
    };
    // Beyond 2^53 adding one changes nothing, and no log reaches that far.
    if (lastOffset >= Number.MAX_SAFE_INTEGER) return;
    offset = lastOffset + 1;
  }
}

/** Adds a range to the end of a list, as part of the last if the two touch and are alike. */
export function extend<R extends Range>(list: R[], range: R, areAlike: (left: R, right: R) => boolean): void {
  const last = list.at(-1);
  if (last && last.lastOffset + 1 === range.firstOffset && areAlike(last, range)) {
    list[list.length - 1] = { ...last, lastOffset: range.lastOffset };
  } else list.push(range);
}

function endsBefore(range: Range | undefined, offset: number): boolean {
  return range !== undefined && range.lastOffset < offset;
}

function lastUnchanged(next: Range | undefined, offset: number): number {
  if (!next) return Infinity;
  return next.firstOffset > offset ? next.firstOffset - 1 : next.lastOffset;
}
