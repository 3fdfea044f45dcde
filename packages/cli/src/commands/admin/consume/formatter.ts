import type { ConsumedRecord } from '@odradek/client';
import { bytesToJson } from '../common/output.ts';
import { parseProperties } from '../common/properties.ts';

export const FORMATTER_DEFAULTS = {
  'print.timestamp': false,
  'print.partition': false,
  'print.offset': false,
  'print.headers': false,
  'print.key': false,
  'print.value': true,
  'key.separator': '\t',
  'line.separator': '\n',
  'headers.separator': ',',
  'null.literal': 'null',
};

/** Gives the parts of a record's line. */
export type Formatter = (record: ConsumedRecord) => Buffer[];

/** The fields in the order of Kafka's console consumer. Keys and values are never decoded. */
export function createTextFormatter(
  assignments: readonly string[],
  timestampLabel: (record: ConsumedRecord) => string = () => 'Timestamp',
): Formatter {
  const properties = parseProperties(assignments, FORMATTER_DEFAULTS);
  const separator = Buffer.from(properties['key.separator']);
  const lineSeparator = Buffer.from(properties['line.separator']);
  const nullLiteral = Buffer.from(properties['null.literal']);

  const formatHeaders = ({ headers }: ConsumedRecord): Buffer => {
    const parts = headers.flatMap(({ key, value }, index) => [
      Buffer.from(`${index > 0 ? properties['headers.separator'] : ''}${key}:`),
      value ?? nullLiteral,
    ]);
    return parts.length > 0 ? Buffer.concat(parts) : Buffer.from('NO_HEADERS');
  };

  return (record) => {
    const parts: Buffer[] = [];
    if (properties['print.timestamp'])
      parts.push(Buffer.from(`${timestampLabel(record)}:${record.timestamp}`), separator);
    if (properties['print.partition']) parts.push(Buffer.from(`Partition:${record.partition}`), separator);
    if (properties['print.offset']) parts.push(Buffer.from(`Offset:${record.offset}`), separator);
    if (properties['print.headers']) parts.push(formatHeaders(record), separator);
    if (properties['print.key']) parts.push(record.key ?? nullLiteral, separator);
    if (properties['print.value']) parts.push(record.value ?? nullLiteral, separator);
    parts.splice(-1, 1, lineSeparator);
    return parts;
  };
}

export const formatAsJson: Formatter = ({ topic, partition, offset, timestamp, key, value, headers }) => {
  const line = JSON.stringify({
    topic,
    partition,
    offset,
    timestamp,
    key: bytesToJson(key),
    value: bytesToJson(value),
    headers: headers.map((header) => ({ key: header.key, value: bytesToJson(header.value) })),
  });
  return [Buffer.from(`${line}\n`)];
};
