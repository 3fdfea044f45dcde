import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameReader, MalformedMessageError } from '../index.ts';

const lengthOf = (length: number) => {
  const prefix = Buffer.alloc(4);
  prefix.writeInt32BE(length);
  return prefix;
};

test('frames come out whole however the stream is cut', () => {
  const frames = fc.array(fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)));
  const steps = fc.array(fc.tuple(fc.nat(30), fc.boolean()));
  fc.assert(
    fc.property(frames, steps, (sent, cuts) => {
      let rest = Buffer.concat(sent.flatMap((frame) => [lengthOf(frame.length), frame]));
      const reader = new FrameReader(40);
      const received: Buffer[] = [];
      let expectedBytes = 0;
      for (const [size, drain] of [...cuts, [Infinity, true] as const]) {
        expectedBytes += Math.min(size, rest.length);
        reader.push(rest.subarray(0, size));
        rest = rest.subarray(size);
        for (let frame; drain && (frame = reader.next()); expectedBytes -= 4 + frame.length)
          received.push(frame);
        expect(reader.bufferedBytes).toBe(expectedBytes);
      }
      expect(received).toEqual(sent);
    }),
    { numRuns: 500 },
  );
});

test.each([-1, 101])('a length of %i is refused before its bytes come', (length) => {
  const reader = new FrameReader(100);
  reader.push(lengthOf(length));
  expect(() => reader.next()).toThrow(MalformedMessageError);
});

test('counts what a frame that comes a byte at a time really holds', () => {
  const reader = new FrameReader(1000);
  reader.push(Buffer.from([0, 0, 3, 0]));
  for (let count = 0; count < 100; count++) reader.push(Buffer.from('x'));
  expect(reader.next()).toBeUndefined();
  expect(reader.heldBytes).toBe(100 * 1024);
  reader.clear();
  expect([reader.heldBytes, reader.bufferedBytes]).toEqual([0, 0]);
});
