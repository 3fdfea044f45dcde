import { buildBatch, stampBatch } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { Tail, TailCache } from './tail-cache.ts';

const VALUE_BYTES = 10_000;
const cacheOf = (batchCount: number) => new TailCache((batchCount + 0.5) * VALUE_BYTES);

function add(tail: Tail, ...offsets: number[]) {
  for (const offset of offsets) {
    const built = buildBatch([{ value: Buffer.alloc(VALUE_BYTES) }], { timestamp: 0 });
    const batch = Buffer.alloc(built.length, built);
    stampBatch(batch, offset, 0);
    tail.add(batch, offset);
  }
}

const countFrom = (tail: Tail, offset: number) => tail.read(offset, Infinity, Infinity, true)?.length;

describe('the tail cache', () => {
  it('lets go of committed batches while only followers read', () => {
    const tail = new Tail(cacheOf(4));
    add(tail, 0, 1, 2);
    expect(countFrom(tail, 0)).toBe(3);
    tail.noteHighWatermark(2);
    expect([countFrom(tail, 2), countFrom(tail, 1)]).toEqual([1, undefined]);
  });

  it('keeps them for a consumer, from its first read on', () => {
    const tail = new Tail(cacheOf(4));
    add(tail, 0);
    tail.noteHighWatermark(1);
    expect(countFrom(tail, 0)).toBeUndefined();
    for (let offset = 1; offset < 20; offset++) {
      add(tail, offset);
      tail.noteHighWatermark(offset + 1);
      expect(countFrom(tail, offset)).toBe(1);
    }
    expect([countFrom(tail, 16), countFrom(tail, 15)]).toEqual([4, undefined]);
  });

  it('stops keeping them once the consumer has let the whole cache go by', () => {
    const tail = new Tail(cacheOf(2));
    add(tail, 0);
    tail.noteHighWatermark(1);
    countFrom(tail, 0);
    add(tail, 1, 2, 3);
    tail.noteHighWatermark(3);
    expect([countFrom(tail, 3), countFrom(tail, 2)]).toEqual([1, undefined]);
  });

  it('gives the room of dropped batches to other logs, and evicts the oldest of any log', () => {
    const cache = cacheOf(3);
    const [slow, quick] = [new Tail(cache), new Tail(cache)];
    add(slow, 0, 1);
    for (let offset = 0; offset < 10; offset++) {
      add(quick, offset);
      quick.noteHighWatermark(offset + 1);
    }
    expect(countFrom(slow, 0)).toBe(2);
    add(quick, 10, 11);
    expect([countFrom(slow, 0), countFrom(slow, 1), countFrom(quick, 10)]).toEqual([undefined, 1, 2]);
  });
});
