// How a record says which one it is, whether it is about to be fed, is in the trace, or has been read back.
import { isUtf8 } from 'node:buffer';
import type { NewRecord, TracedBytes, TracedRecord } from '../api.ts';
import type { IdPlace } from '../check-api.ts';
import { isObject } from '../schema.ts';

const GENERATED_KEY_COUNT = 4;
const JSON_STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function toTraced(data: string | Uint8Array | null | undefined): TracedBytes {
  if (typeof data === 'string' || !data) return data ?? null;
  const bytes = Buffer.from(data);
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') };
}

/** In the trace's form, so that all three can be compared. */
export function contentsOf({ key, value, headers = {} }: NewRecord): TracedRecord {
  return {
    key: toTraced(key),
    value: toTraced(value),
    headers: Object.entries(headers).flatMap(([name, values]) =>
      [values].flat().map((each) => ({ key: name, value: toTraced(each) })),
    ),
  };
}

export const textOf = (bytes: TracedBytes | undefined): string | undefined =>
  typeof bytes === 'string' ? bytes : bytes?.base64;

function split(place: IdPlace): { kind: string; name: string } {
  const [kind = '', ...rest] = place.split(':');
  return { kind, name: rest.join(':') };
}

/** A 64-bit id would be rounded as a number, and then equal its neighbours. */
const quoteNumbers = (json: string): string =>
  json.replace(JSON_STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`));

function fieldOf(json: string, path: string): string | undefined {
  let field: unknown;
  try {
    field = JSON.parse(json);
  } catch {
    return undefined;
  }
  for (const name of path.split('.')) field = isObject(field) ? field[name] : undefined;
  if (typeof field === 'number' && Math.abs(field) > Number.MAX_SAFE_INTEGER)
    return fieldOf(quoteNumbers(json), path);
  return typeof field === 'string' || typeof field === 'number' ? String(field) : undefined;
}

/** With no place, a record is known by its key and its value. A retry may well have other headers. */
export function idOf({ key, value, headers }: TracedRecord, place: IdPlace | undefined): string | undefined {
  if (place === undefined) return JSON.stringify({ key, value });
  const { kind, name } = split(place);
  if (kind === 'header') return textOf(headers.findLast((header) => header.key === name)?.value);
  return kind === 'json' ? fieldOf(textOf(value) ?? '', name) : textOf(key);
}

/** Unless the key is the id, records share keys, so that their order can be judged. */
export function generateRecord(number: number, place: IdPlace): NewRecord {
  const id = `record-${number}`;
  const { kind, name } = split(place);
  const nested = name.split('.').reduceRight<unknown>((inner, field) => ({ [field]: inner }), id) as object;
  return {
    key: kind === 'key' ? id : `key-${number % GENERATED_KEY_COUNT}`,
    value: JSON.stringify({ id, number, ...(kind === 'json' && nested) }),
    headers: { [kind === 'header' ? name : 'id']: id },
  };
}
