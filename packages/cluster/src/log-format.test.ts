import { expect, it } from 'vitest';
import { formatLogLine } from './log-format.ts';

const format = (fields) => formatLogLine(1, JSON.stringify({ time: 'T', level: 'info', ...fields })).text;

it('keeps a record on one line, and a value in one field', () => {
  expect(format({ msg: 'Joined\nT broker 2 ERROR', group: 'a user=root', client: '\u001b[2J' })).toBe(
    'T broker 1 INFO  [main] Joined\\u000aT broker 2 ERROR group="a user=root" client=\\u001b[2J',
  );
});

it('sets the lines of an error apart from records', () => {
  expect(format({ msg: 'Failed', err: { stack: 'Error: a\nT broker 2 INFO\r' } }).split('\n')).toEqual([
    'T broker 1 INFO  [main] Failed',
    '  | Error: a',
    '  | T broker 2 INFO\\u000d',
  ]);
});
