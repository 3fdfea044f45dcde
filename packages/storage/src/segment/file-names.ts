export const LOG_SUFFIX = '.log';
export const BATCH_INDEX_SUFFIX = '.batchindex';
export const OFFSET_INDEX_SUFFIX = '.index';
export const TIME_INDEX_SUFFIX = '.timeindex';
export const TRANSACTION_INDEX_SUFFIX = '.txnindex';
export const SNAPSHOT_SUFFIX = '.snapshot';
/** The cleaner is still writing this file. */
export const CLEANED_SUFFIX = '.cleaned';
/** A complete and synced segment that must replace those whose offsets it covers. */
export const SWAP_SUFFIX = '.swap';

const OFFSET_DIGITS = 20;

export function fileNameFor(offset: number, suffix: string): string {
  return String(offset).padStart(OFFSET_DIGITS, '0') + suffix;
}

/** The offsets, ascending, of the names that are an offset and exactly this suffix. */
export function offsetsOf(names: readonly string[], suffix: string): number[] {
  return names
    .filter((name) => name.slice(OFFSET_DIGITS) === suffix && /^\d{20}/.test(name))
    .map((name) => Number(name.slice(0, OFFSET_DIGITS)))
    .sort((a, b) => a - b);
}
