import { Readable } from 'node:stream';
import { TARGET_BATCH_BYTES } from '@odradek/client';
import { expect, test } from 'vitest';
import { type LineParser, sendLines } from './send-lines.ts';

const lines = Array.from({ length: 10 }, (_, index) => Buffer.alloc(TARGET_BATCH_BYTES / 4, index));

async function countsSent(parseLine: LineParser) {
  const counts: number[] = [];
  const producer = {
    acknowledgedCount: 0,
    send({ length }: readonly unknown[]) {
      counts.push(length);
      producer.acknowledgedCount += length;
      return Promise.resolve([]);
    },
  };
  await sendLines(producer, Readable.from([lines, lines.slice(0, 1)]), parseLine);
  return counts;
}

test('a chunk is one send, unless its records would all go to one partition for lack of a key', async () => {
  expect(await countsSent((key) => ({ key }))).toEqual([10, 1]);
  expect(await countsSent((value) => ({ value, partition: 0 }))).toEqual([10, 1]);
  expect(await countsSent((value) => ({ value }))).toEqual([4, 4, 2, 1]);
});

test('names a bad line that lies beyond the first send of its chunk', async () => {
  const parseLine = (value: Buffer) => {
    if (value === lines[6]) throw new Error('it is bad');
    return { value };
  };
  await expect(countsSent(parseLine)).rejects.toThrow('Stopped at line 7, with 6 records acknowledged');
});
