import { describe, expect, it } from 'vitest';
import {
  decodeAnswer,
  decodeFetch,
  encodeAnswer,
  encodeFetch,
  feedIdOf,
  stampFeedId,
} from './fetch-encoding.ts';

const positions = [
  { slot: 0, fetchOffset: 0, lastFetchedEpoch: -1, logStartOffset: 0, dropCount: undefined },
  { slot: 2 ** 40, fetchOffset: 2 ** 53 - 1, lastFetchedEpoch: 7, logStartOffset: 2 ** 32, dropCount: 0 },
];
const data = [2, 0, 4].map((recordBytes, slot) => ({
  slot,
  highWatermark: 2 ** 33,
  logStartOffset: 5,
  recordBytes,
}));
const payload = ['ab', 'cd', 'ef'].map((text) => Buffer.from(text));

describe('a fetch', () => {
  it.each([
    { positions: [] },
    { positions },
    {
      positions,
      changes: { added: [{ slot: 1, topicId: 'é', partition: 2, leaderEpoch: 3 }], removed: [4] },
    },
  ])('arrives as it was sent (%#)', (request) => {
    expect(decodeFetch(Buffer.concat(encodeFetch(request)))).toEqual(request);
  });

  it('is refused if it is cut short anywhere', () => {
    const message = Buffer.concat(encodeFetch({ positions, changes: { removed: [4] } }));
    for (let length = 0; length < message.length; length++)
      expect(() => decodeFetch(message.subarray(0, length))).toThrow();
  });
});

describe.each([undefined, [{ slot: 9, kind: 'fenced' }]])('an answer (%#)', (refusals) => {
  const message = Buffer.concat(encodeAnswer({ data, refusals, payload }));

  it('gives each slot its records, and takes a stamp', () => {
    stampFeedId(message, 77);
    const answer = decodeAnswer(message);
    expect(answer).toMatchObject({ data, refusals });
    expect(answer.data.map(({ records }) => String(records))).toEqual(['ab', '', 'cdef']);
    expect(feedIdOf(message)).toBe(77);
  });

  it('is refused if it is cut short anywhere', () => {
    for (let length = 0; length < message.length; length++)
      expect(() => decodeAnswer(message.subarray(0, length))).toThrow();
  });
});
