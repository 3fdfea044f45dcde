import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { randomBelow, seededRandom } from '@odradek/platform';
import type { Stage } from '../stage.ts';
import { type Load, RECORD_BYTES } from './load.ts';

/** More than a batch of 1 MB holds, so that no codec meets a record twice. */
export const DISTINCT_RECORDS = 8192;
/** Enough for small batches, and quick to load. */
const FEW_RECORDS = 1024;

/** JSON with a random id, and text from a small vocabulary. */
function generate(count: number, recordBytes: number): string[] {
  const random = seededRandom(recordBytes);
  const words = Array.from({ length: 200 }, () => random.bytes(6).toString('base64url'));
  return Array.from({ length: count }, () => {
    let line = `{"id":"${random.bytes(16).toString('hex')}","amount":${randomBelow(random, 1e6)},"text":"`;
    while (line.length < recordBytes) line += `${words[randomBelow(random, words.length)] ?? ''} `;
    return `${line.slice(0, recordBytes - 2)}"}`;
  });
}

/** A file with a record on each line, and at least `minLines` of them. */
export function payloadFile(
  { rig }: Stage,
  { recordBytes = RECORD_BYTES }: Load,
  minLines = FEW_RECORDS,
): string {
  // In powers of two, so that few files serve all counts.
  const lines = 2 ** Math.ceil(Math.log2(minLines));
  const path = join(rig.directory, `${lines}-of-${recordBytes}.txt`);
  if (existsSync(path)) return path;
  const text = Buffer.from(`${generate(Math.min(lines, DISTINCT_RECORDS), recordBytes).join('\n')}\n`);
  for (let written = 0; written < lines; written += DISTINCT_RECORDS) appendFileSync(path, text);
  return path;
}
