import { expect, test } from 'vitest';
import { parseDateTime, parseDuration } from './times.ts';

test.each([
  '2030-01-31T09:00:00.000',
  '2030-01-31 09:00',
  '2030-01-31T10:00:00+01',
  '2030-01-31T03:30:00-0530',
])('%s is nine in UTC', (text) => expect(parseDateTime(text)).toBe(Date.UTC(2030, 0, 31, 9)));

test.each(['01/02/2030', '2030-02-30', '2030-13-01', '1969-12-31', ''])('"%s" is not a time', (text) =>
  expect(() => parseDateTime(text)).toThrow('It must be a time'),
);

test('durations are in days at most, since months vary', () => {
  expect(['PT0.5S', 'pt15m', 'P1DT2H'].map(parseDuration)).toEqual([500, 900_000, 93_600_000]);
  for (const text of ['P1M', 'PT', '15']) expect(() => parseDuration(text)).toThrow('It must be a duration');
});
