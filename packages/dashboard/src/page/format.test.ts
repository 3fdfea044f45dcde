import { expect, it } from 'vitest';
import { formatMs } from './format.ts';

it.each([
  [4.26, '4.26 ms'],
  [999.4, '999 ms'],
  [999.6, '1 s'],
  [18_120, '18.1 s'],
  [59_990, '1 min'],
  [125_000, '2 min 5 s'],
  [3_599_900, '1 h'],
  [12_000_000, '3 h 20 min'],
])('writes %d ms as %s', (valueMs, text) => expect(formatMs(valueMs)).toBe(text));
