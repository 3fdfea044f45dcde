import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { CodeCache } from './code-cache.ts';

let directory: string;
let file: string;

beforeEach(() => {
  directory = fs.mkdtempSync(join(tmpdir(), 'odradek-test-'));
  file = join(directory, 'cache');
});
afterEach(() => {
  vi.restoreAllMocks();
  fs.rmSync(directory, { recursive: true });
});

/** One thread's life. */
function run(source = '6 * 7', ageMs = 1) {
  const cache = new CodeCache(file);
  const script = cache.compile('script.js', Buffer.from(source));
  const value = script.runInThisContext();
  cache.save(ageMs);
  return { value, wasCached: script.cachedDataRejected === false };
}

const COMPILED = { value: 42, wasCached: false };
const CACHED = { value: 42, wasCached: true };

it('gives the next start its bytecode', () => {
  expect([run(), run()]).toEqual([COMPILED, CACHED]);
});

it('notices a change of the source that keeps its length', () => {
  run('5 * 7');
  expect([run(), run()]).toEqual([COMPILED, CACHED]);
});

it('writes again only for a thread that has run longer', () => {
  run('6 * 7', 2);
  const write = vi.spyOn(fs, 'writeFileSync');
  run('6 * 7', 1);
  run('6 * 7', 2);
  expect(write).not.toHaveBeenCalled();
  run('6 * 7', 3);
  expect(write).toHaveBeenCalledOnce();
});

it.each<[string, (bytes: Buffer) => Uint8Array | string]>([
  ['a flipped bit', (bytes) => bytes.map((byte, index) => (index === bytes.length - 20 ? byte ^ 1 : byte))],
  ['a missing end', (bytes) => bytes.subarray(0, -1)],
  ['half a header', (bytes) => bytes.subarray(0, 20)],
  ['a header of another shape', () => '{"scripts":[null]}\n'],
  ['nothing in it', () => ''],
])('replaces a file with %s', (_what, damage) => {
  run();
  fs.writeFileSync(file, damage(fs.readFileSync(file)));
  expect([run(), run()]).toEqual([COMPILED, CACHED]);
});

it.each<[string, () => void]>([
  ['others can write', () => fs.chmodSync(file, 0o666)],
  ['another user owns', () => void vi.spyOn(process, 'geteuid').mockReturnValue(fs.statSync(file).uid + 1)],
  [
    'is a link',
    () => {
      fs.renameSync(file, `${file}-target`);
      fs.symlinkSync(`${file}-target`, file);
    },
  ],
])('neither reads nor writes a file that %s', (_what, change) => {
  run();
  const bytes = fs.readFileSync(file);
  change();
  expect(run('6 * 7', 2)).toEqual(COMPILED);
  expect(fs.readFileSync(file)).toEqual(bytes);
});

it('does without a file where none can be made', () => {
  file = join(directory, 'missing', 'cache');
  expect([run(), run()]).toEqual([COMPILED, COMPILED]);
});
