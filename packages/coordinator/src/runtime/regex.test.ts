import { ErrorCode } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { compileRegex } from './regex.ts';

it.each([
  ['orders-[[:digit:]]+', 'orders-12', true],
  ['orders', 'orders-12', false],
  ['(?i)ORDERS\\z', 'orders', true],
  // This would keep JavaScript's RegExp busy for centuries.
  ['(a+)+b', 'a'.repeat(249), false],
])('matches %s against a whole name', (source, name, isMatch) => {
  expect(compileRegex(source, 'Field').matches(name)).toBe(isMatch);
});

it.each([
  ['a lookahead', '(?=a)a'],
  ['a backreference', '(a)\\1'],
  ['a long source', 'a'.repeat(8193)],
  ['a long program', 'a{1000}'.repeat(21)],
  ['many wide ranges in either case', `(?i)${'[A-\\x{1e900}]'.repeat(17)}`],
  ['what would take long to compile', 'a{1000}'.repeat(1000)],
])('refuses %s', (_what, source) => {
  expect(() => compileRegex(source, 'Field')).toThrow(
    expect.objectContaining({ code: ErrorCode.INVALID_REGULAR_EXPRESSION }),
  );
});
