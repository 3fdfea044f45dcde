import { PassThrough, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readAhead } from './read-ahead.ts';

test('a busy caller gets few chunks, of a bounded size and with every byte in order', async () => {
  const parts = Array.from({ length: 1000 }, (_, index) => Buffer.alloc(500 + ((index * 919) % 1000), index));
  const chunks: Buffer[] = [];
  for await (const chunk of readAhead(Readable.from(parts), 100_000)) {
    chunks.push(chunk);
    await setImmediate();
  }
  expect(Buffer.concat(chunks).equals(Buffer.concat(parts))).toBe(true);
  expect(chunks.length).toBeLessThan(13);
  expect(Math.max(...chunks.map(({ length }) => length))).toBeLessThan(250_000);
});

test('waits for no more than has come, and passes on a failure', async () => {
  const input = new PassThrough();
  const chunks = readAhead(input, 100_000);
  input.write('typed');
  expect(String((await chunks.next()).value)).toBe('typed');
  input.destroy(new Error('EIO'));
  await expect(chunks.next()).rejects.toThrow('EIO');
});
