import type { NewRecord } from '@odradek/cluster';
import { decodeText, UserError } from '@odradek/platform';
import { readInput } from '../admin/common/input-file.ts';
import { parseJsonLine } from '../admin/produce/json-parser.ts';

function toRecord(line: string): NewRecord[] {
  const parsed = parseJsonLine(Buffer.from(line));
  if (!parsed) return [];
  const headers = new Map<string, (Buffer | null)[]>();
  for (const { key, value } of parsed.headers ?? []) headers.set(key, [...(headers.get(key) ?? []), value]);
  // A line's partition and time are those of the topic that it was copied from.
  return [{ key: parsed.key, value: parsed.value, headers: Object.fromEntries(headers) }];
}

function isJsonArray(text: string): boolean {
  try {
    return Array.isArray(JSON.parse(text));
  } catch {
    return false;
  }
}

export async function readRecordsFile(path: string, isJson: boolean): Promise<NewRecord[]> {
  const text = decodeText(await readInput(path));
  if (isJsonArray(text))
    throw new UserError(
      `${path} is one JSON array. Put each record on a line of its own, as jq -c '.[]' does.`,
    );
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    try {
      if (line.trim() === '') return [];
      return isJson ? toRecord(line) : { value: line };
    } catch (error) {
      throw error instanceof UserError
        ? new UserError(`Line ${index + 1} of ${path}: ${error.message}.`)
        : error;
    }
  });
}
