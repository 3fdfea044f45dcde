import { UserError } from '@odradek/platform';
import type { RecordHeader, RecordInput } from '@odradek/protocol';
import { parseProperties } from '../common/properties.ts';
import { UsageError } from '../common/usage.ts';

export const READER_DEFAULTS = {
  'parse.key': false,
  'key.separator': '\t',
  'parse.headers': false,
  'headers.delimiter': '\t',
  'headers.separator': ',',
  'headers.key.separator': ':',
  'null.marker': null,
  'ignore.error': false,
};

/** Reads `h1:v1,h2:v2<tab>key<tab>value`, of which headers and key are there only if asked for. */
export function createLineParser(assignments: readonly string[]): (line: Buffer) => RecordInput {
  const properties = parseProperties(assignments, READER_DEFAULTS);
  for (const [key, value] of Object.entries(properties)) {
    if (value === '' && key !== 'null.marker') throw new UsageError(`${key} cannot be empty`);
  }
  const nullMarker = properties['null.marker'] === null ? undefined : Buffer.from(properties['null.marker']);
  const orNull = (field: Buffer | null): Buffer | null => (field && nullMarker?.equals(field) ? null : field);

  const takeField = (
    text: Buffer,
    key: 'key.separator' | 'headers.delimiter' | 'headers.key.separator',
  ): Cut => {
    const parts = cut(text, properties[key]);
    if (parts[0] || properties['ignore.error']) return parts;
    throw new UserError(`it has no ${key} (${JSON.stringify(properties[key])})`);
  };

  const parseHeaders = (text: Buffer | null): RecordHeader[] => {
    const headers: RecordHeader[] = [];
    for (let rest = text; rest?.length;) {
      const [first, others] = cut(rest, properties['headers.separator']);
      const [key, value] = takeField(first ?? others, 'headers.key.separator');
      headers.push(
        key ? { key: key.toString(), value: orNull(value) } : { key: value.toString(), value: null },
      );
      rest = first && others;
    }
    return headers;
  };

  return (line) => {
    const [headers, body] = properties['parse.headers'] ? takeField(line, 'headers.delimiter') : [null, line];
    const [key, value] = properties['parse.key'] ? takeField(body, 'key.separator') : [null, body];
    return { headers: parseHeaders(orNull(headers)), key: orNull(key), value: orNull(value) };
  };
}

/** What is before the separator, or null if there is none, and the rest. */
type Cut = [Buffer | null, Buffer];

function cut(text: Buffer, separator: string): Cut {
  const index = text.indexOf(separator);
  return index < 0
    ? [null, text]
    : [text.subarray(0, index), text.subarray(index + Buffer.byteLength(separator))];
}
