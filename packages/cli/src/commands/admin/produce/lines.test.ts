import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createLineParser } from './line-parser.ts';
import { MAX_LINES_AT_ONCE, splitLines } from './lines.ts';

const linesOf = async (chunks: string[], maxLineBytes?: number) =>
  (
    await Readable.from(
      splitLines(Readable.from(chunks.map((chunk) => Buffer.from(chunk, 'latin1'))), maxLineBytes),
    ).toArray()
  )
    .flat()
    .map((line) => line.toString('latin1'));

test('lines do not depend on where the chunks end', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: fc.constantFrom('\n', '\r', '\0', '\xff') })),
      async (chunks) => {
        const expected = chunks.join('').split('\n');
        expect(await linesOf(chunks)).toEqual(expected.at(-1) === '' ? expected.slice(0, -1) : expected);
      },
    ),
  ));

test('a line without end is not buffered for ever', () =>
  expect(linesOf(['abc', 'def'], 5)).rejects.toThrow('longer than 5 bytes'));

test('a chunk of very many lines is given in parts', async () => {
  const counts: number[] = [];
  for await (const lines of splitLines(Readable.from([Buffer.alloc(2 * MAX_LINES_AT_ONCE + 1, '\n')])))
    counts.push(lines.length);
  expect(counts).toEqual([MAX_LINES_AT_ONCE, MAX_LINES_AT_ONCE, 1]);
});

test('only the first separator counts, and an empty key is not a null one', () => {
  const parse = createLineParser(['parse.key=true', 'key.separator=→', 'ignore.error=true']);
  const fields = (line: string) => [
    parse(Buffer.from(line)).key?.toString(),
    parse(Buffer.from(line)).value?.toString(),
  ];
  expect(['a→b→c', '→', 'bare'].map(fields)).toEqual([
    ['a', 'b→c'],
    ['', ''],
    [undefined, 'bare'],
  ]);
});
