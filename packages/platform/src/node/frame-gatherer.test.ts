import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { FrameGatherer } from './frame-gatherer.ts';
import { frameHeader, serverFrameSizer } from './web-socket-frames.ts';

const UPGRADE = Buffer.from('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n');
const frameOf = (sizeBytes: number) => Buffer.concat([frameHeader(sizeBytes, false), randomBytes(sizeBytes)]);

/** Reads as a socket does, and poisons the shared buffer after each read. */
function receive(stream: Buffer, readBytes: number, maxFrameBytes: number): Buffer[] {
  const gatherer = new FrameGatherer(serverFrameSizer());
  gatherer.maxFrameBytes = () => maxFrameBytes;
  const shared = Buffer.alloc(readBytes);
  const chunks = [];
  for (let position = 0; position < stream.length; shared.fill(0xdb)) {
    const target = gatherer.target ?? shared;
    const sizeBytes = stream.copy(target, 0, position, position + readBytes);
    position += sizeBytes;
    chunks.push(...gatherer.take(target.subarray(0, sizeBytes)));
  }
  return chunks;
}

test.each([1, 3, 7, 1000, 200_000])(
  'each frame comes whole and alone from reads of %i bytes',
  (readBytes) => {
    const frames = [UPGRADE, ...[0, 125, 126, 65_535, 65_536, 1].map(frameOf)];
    const chunks = receive(Buffer.concat(frames), readBytes, Infinity);
    expect(chunks.map((chunk) => chunk.buffer.byteLength)).toEqual(frames.map((frame) => frame.length));
    expect(Buffer.concat(chunks).equals(Buffer.concat(frames))).toBe(true);
  },
);

test('a frame over the limit is passed on as it comes, and the next is gathered again', () => {
  const stream = Buffer.concat([UPGRADE, frameOf(1000), frameOf(100)]);
  const chunks = receive(stream, 7, 102);
  expect(Buffer.concat(chunks).equals(stream)).toBe(true);
  expect(chunks.map((chunk) => chunk.length).filter((length) => length > 14)).toEqual([UPGRADE.length, 102]);
});

test('an answer to the upgrade that never ends is not held back', () => {
  expect(receive(Buffer.alloc(20_000, 'x'), 1000, Infinity)).not.toEqual([]);
});
