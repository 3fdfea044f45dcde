/** A finite state entropy decoder (RFC 8878, section 4.1). For each state: its symbol, and how to find the next. */
export interface FseTable {
  readonly accuracyLog: number;
  readonly symbols: Uint8Array;
  readonly bitCounts: Uint8Array;
  readonly baselines: Uint16Array;
}

/** How many of the 2^accuracyLog states each symbol has. -1 stands for one state that is rarely used. */
export interface Distribution {
  readonly accuracyLog: number;
  readonly counts: readonly number[];
}

const MIN_ACCURACY_LOG = 5;

const highestBit = (value: number): number => 31 - Math.clz32(value);

/** Up to 16 bits, least significant first. Bits outside `data` read as zeros. */
export function bitsAt(data: Buffer, bitPosition: number, bitCount: number): number {
  if (bitCount === 0) return 0;
  const at = bitPosition >> 3;
  const word = (data[at] ?? 0) | ((data[at + 1] ?? 0) << 8) | ((data[at + 2] ?? 0) << 16);
  return (word >> (bitPosition & 7)) & ((1 << bitCount) - 1);
}

export function readDistribution(
  data: Buffer,
  start: number,
  limits: { readonly maxAccuracyLog: number; readonly maxSymbol: number },
): Distribution & { end: number } {
  let bitPosition = start * 8;
  const take = (bitCount: number): number => bitsAt(data, (bitPosition += bitCount) - bitCount, bitCount);
  const accuracyLog = MIN_ACCURACY_LOG + take(4);
  if (accuracyLog > limits.maxAccuracyLog) throw new Error('a table has too many states');
  const counts: number[] = [];
  for (let statesLeft = 2 ** accuracyLog; statesLeft > 0;) {
    // The smallest values take one bit fewer than the others.
    const shortBits = highestBit(statesLeft + 1);
    const shortValues = 2 ** (shortBits + 1) - statesLeft - 2;
    let value = take(shortBits);
    if (value >= shortValues && take(1) === 1) value += 2 ** shortBits - shortValues;
    counts.push(value - 1);
    statesLeft -= Math.abs(value - 1);
    for (let zeros = value === 1 ? 3 : 0; zeros === 3 && counts.length <= limits.maxSymbol;) {
      zeros = take(2);
      counts.push(...Array<number>(zeros).fill(0));
    }
    if (counts.length > limits.maxSymbol + Number(statesLeft === 0))
      throw new Error('a table has too many symbols');
  }
  return { accuracyLog, counts, end: Math.ceil(bitPosition / 8) };
}

export function buildTable({ accuracyLog, counts }: Distribution): FseTable {
  const stateCount = 2 ** accuracyLog;
  const symbols = new Uint8Array(stateCount);
  let rareFrom = stateCount;
  for (const [symbol, count] of counts.entries()) if (count === -1) symbols[--rareFrom] = symbol;
  let state = 0;
  for (const [symbol, count] of counts.entries()) {
    for (let placed = 0; placed < count; placed++) {
      symbols[state] = symbol;
      do state = (state + (stateCount >> 1) + (stateCount >> 3) + 3) % stateCount;
      while (state >= rareFrom);
    }
  }

  const bitCounts = new Uint8Array(stateCount);
  const baselines = new Uint16Array(stateCount);
  const nextRanks = counts.map(Math.abs);
  symbols.forEach((symbol, index) => {
    const rank = nextRanks[symbol] ?? 0;
    nextRanks[symbol] = rank + 1;
    const bitCount = accuracyLog - highestBit(rank);
    bitCounts[index] = bitCount;
    baselines[index] = (rank << bitCount) - stateCount;
  });
  return { accuracyLog, symbols, bitCounts, baselines };
}
