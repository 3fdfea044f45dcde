import { expect, it } from 'vitest';
import { formatAsJson } from '../consume/formatter.ts';
import { parseJsonLine } from './json-parser.ts';

const parse = (text: string) => parseJsonLine(Buffer.from(text));

it('reads back what consume prints, but for the topic and the offset', () => {
  const record = {
    partition: 2,
    timestamp: 1234,
    key: Buffer.from([0xff, 0]),
    value: Buffer.from('\ufefftwo\nlines '),
    headers: [
      { key: 'a', value: null },
      { key: 'a', value: Buffer.alloc(0) },
    ],
  };
  expect(parseJsonLine(Buffer.concat(formatAsJson({ ...record, topic: 't', offset: 9 })))).toEqual(record);
});

it('takes a tombstone, a byte order mark, CRLF and empty lines', () => {
  expect(parse('\ufeff{"key":"k","value":null}\r')).toEqual({
    key: Buffer.from('k'),
    value: null,
    headers: [],
  });
  expect(parse(' \r')).toBeUndefined();
});

it.each([
  ['{"id":7}', 'a record has no field "id"'],
  ['{"key":"k"}', 'its value must be'],
  ['{"value":{"id":7}}', 'its value must be'],
  ['{"value":{"base64":"*"}}', 'its value must be'],
  ['{"value":"","headers":{"a":"b"}}', 'its headers must be a list'],
  ['{"value":"","timestamp":"today"}', 'its timestamp must be'],
  ['[', 'not a JSON object'],
])('refuses %s', (line, message) => {
  expect(() => parse(line)).toThrow(message);
});
