import { lazyLibrary } from '@odradek/protocol';
import type * as Levenshtein from 'fastest-levenshtein';

const levenshtein = lazyLibrary('fastest-levenshtein') as () => typeof Levenshtein;

const MAX_EDITS = 3;
const MAX_KEY_LENGTH = 200;

/** The end of a sentence about an unknown key: the known key that it most likely means, or nothing. */
export function suggestion(key: string, knownKeys: readonly string[]): string {
  const { closest, distance } = levenshtein();
  const normalised = key.slice(0, MAX_KEY_LENGTH).toLowerCase().replaceAll(/[_-]/g, '.');
  const nearest = closest(normalised, knownKeys);
  const isClose = distance(normalised, nearest) <= Math.min(MAX_EDITS, nearest.length / 4);
  return isClose ? `; did you mean ${nearest}?` : '';
}
