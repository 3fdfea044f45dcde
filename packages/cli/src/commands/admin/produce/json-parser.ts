import { isUtf8 } from 'node:buffer';
import type { ProducerRecord } from '@odradek/client';
import { decodeBase64, UserError } from '@odradek/platform';
import type { RecordHeader } from '@odradek/protocol';

const FIELDS = ['key', 'value', 'headers', 'timestamp', 'partition', 'topic', 'offset'];
const NOT_HEADERS = 'its headers must be a list such as [{"key": "trace", "value": "a1"}]';

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function toBytes(value: unknown, name: string): Buffer | null {
  if (value === null) return null;
  if (typeof value === 'string') return Buffer.from(value);
  const base64 = isObject(value) && Object.keys(value).length === 1 && value.base64;
  const bytes = typeof base64 === 'string' && decodeBase64(base64);
  if (bytes) return bytes;
  throw new UserError(`its ${name} must be a string, null or {"base64": "..."}`);
}

function toHeaders(headers: unknown): RecordHeader[] {
  if (!Array.isArray(headers)) throw new UserError(NOT_HEADERS);
  return headers.map((header: unknown) => {
    if (!isObject(header) || typeof header.key !== 'string') throw new UserError(NOT_HEADERS);
    return { key: header.key, value: toBytes(header.value, `header ${header.key}`) };
  });
}

/** Undefined for none, which Kafka writes as -1. */
function toNumber(value: unknown, name: string): number | undefined {
  if (value === undefined || value === null || value === -1) return undefined;
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
  throw new UserError(`its ${name} must be a whole number`);
}

function parseObject(text: string): Record<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(text);
    if (isObject(parsed)) return parsed;
  } catch {
    // The same sentence serves.
  }
  throw new UserError('it is not a JSON object on one line');
}

/** Reads a line of `consume --json`. An empty line is no record. */
export function parseJsonLine(line: Buffer): ProducerRecord | undefined {
  if (!isUtf8(line)) throw new UserError('it is not UTF-8');
  const text = line.toString().trim();
  if (text === '') return undefined;
  const fields = parseObject(text);
  const unknown = Object.keys(fields).find((name) => !FIELDS.includes(name));
  if (unknown !== undefined) {
    throw new UserError(
      `a record has no field ${JSON.stringify(unknown)}. To write each line as a value, leave out --from-json`,
    );
  }
  return {
    key: toBytes(fields.key ?? null, 'key'),
    value: toBytes(fields.value, 'value'),
    headers: toHeaders(fields.headers ?? []),
    timestamp: toNumber(fields.timestamp, 'timestamp'),
    partition: toNumber(fields.partition, 'partition'),
  };
}
