/** How many of the first `length` positions pass a test that is true up to some point and false after it. */
export function countWhile(length: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** `countWhile` over an array. */
export function countLeading<T>(items: readonly T[], passes: (item: T) => boolean): number {
  return countWhile(items.length, (index) => passes(items[index] as T));
}
