import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { LogReader } from './log-reader.ts';

function open(text: string, lineCount: number) {
  const directory = mkdtempSync(join(tmpdir(), 'odradek-test-'));
  const path = join(directory, 'broker.log');
  writeFileSync(path, text);
  const reader = new LogReader(path, lineCount);
  onTestFinished(() => {
    reader.close();
    rmSync(directory, { recursive: true });
  });
  return { path, reader };
}

const lines = Array.from({ length: 20_000 }, (_, index) => `línea ${index}`);

it.each([0, 1, 15_000, 20_000, 30_000])('starts at the last %i lines', (count) => {
  const { reader } = open(`${lines.join('\n')}\n`, count);
  expect(reader.nextLines()).toEqual(count === 0 ? [] : lines.slice(-count));
});

it('waits for a line to be finished', () => {
  const { path, reader } = open('one\ntw', 5);
  expect(reader.nextLines()).toEqual(['one']);
  appendFileSync(path, 'o\r\n');
  expect(reader.nextLines()).toEqual(['two']);
  expect(reader.nextLines()).toEqual([]);
});
