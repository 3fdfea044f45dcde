import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { randomBelow, seededRandom } from '@odradek/platform';

const DISTINCT_RECORDS = 2000;

/** Lines of text from a small vocabulary, which lz4 shrinks about as much as it does logs or JSON. */
function lines(recordBytes: number): string[] {
  const random = seededRandom(recordBytes);
  const words = Array.from({ length: 200 }, () => random.bytes(6).toString('base64url'));
  return Array.from({ length: DISTINCT_RECORDS }, () => {
    let line = '';
    while (line.length < recordBytes) line += `${words[randomBelow(random, words.length)] ?? ''} `;
    return `${line.slice(0, recordBytes)}\n`;
  });
}

/** A file with a record on each line. */
export function payloadFile(directory: string, recordBytes: number, records = DISTINCT_RECORDS): string {
  const path = join(directory, `${records}-of-${recordBytes}.txt`);
  if (existsSync(path)) return path;
  const all = lines(recordBytes);
  for (let left = records; left > 0; left -= all.length) appendFileSync(path, all.slice(0, left).join(''));
  return path;
}
