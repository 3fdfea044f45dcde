import { expect, test } from 'vitest';
import { viewBytes } from './bytes-view.ts';

test.each([
  ['0000002a', '42'],
  ['c8', '200'],
  ['000000c9', '201'],
  ['ffffffffffffffff', '-1'],
  ['7fffffffffffffff', '9223372036854775807'],
  ['e282ac00ff', undefined],
])('shows %s as bytes', (hex, integer) => {
  expect(viewBytes(Buffer.from(hex, 'hex'), 100)).toMatchObject({ isHex: true, content: hex, integer });
});

test('cuts text between characters', () => {
  const bytes = Buffer.from('a\r\n😀😀');
  const shown = [6, 7, 10, 11].map((limit) => viewBytes(bytes, limit));
  expect(shown.map(({ content, shownBytes }) => [content, shownBytes])).toEqual([
    ['a\r\n', 3],
    ['a\r\n😀', 7],
    ['a\r\n😀', 7],
    ['a\r\n😀😀', 11],
  ]);
});
