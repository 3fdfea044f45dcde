import { describe, expect, it } from 'vitest';
import {
  caughtUpTimeAfterFetch,
  followersToAdd,
  followersToRemove,
  isSettled,
  nextHighWatermark,
} from './isr-decisions.ts';

const NOW_MS = 100_000;

const follower = (brokerId, endOffset, { caughtUpAtMs = NOW_MS, eligible = true } = {}) => ({
  brokerId,
  endOffset,
  caughtUpAtMs,
  fetchedAtMs: NOW_MS,
  leaderEndOffsetAtFetch: endOffset,
  isEligible: () => eligible,
});

const leader = (followers, { isr = [1, 2, 3], written = 100, highWatermark = 10, ...rest } = {}) => ({
  log: { logEndOffset: 100, writtenEndOffset: written, highWatermark },
  epochStartOffset: 0,
  isr,
  maximalIsr: isr,
  minIsr: 2,
  maxLagMs: 30_000,
  followers,
  ...rest,
});

const stale = { caughtUpAtMs: NOW_MS - 30_001 };

describe('the high watermark', () => {
  it.each([
    ['is the lowest end in the ISR', leader([follower(2, 70), follower(3, 50)]), 50],
    [
      'never passes what the leader has written',
      leader([follower(2, 100), follower(3, 100)], { written: 60 }),
      60,
    ],
    ['never falls', leader([follower(2, 100), follower(3, -1)]), 10],
    ['is frozen below min ISR', leader([follower(2, 100), follower(3, 100)], { isr: [1] }), 10],
    [
      'stays frozen while an expansion is only proposed',
      leader([follower(2, 100)], { isr: [1], maximalIsr: [1, 2] }),
      10,
    ],
    ['ignores a lagging outsider', leader([follower(2, 70), follower(3, 20, stale)], { isr: [1, 2] }), 70],
    [
      'waits for a proposed member',
      leader([follower(2, 70), follower(3, 20, stale)], { isr: [1, 2], maximalIsr: [1, 2, 3] }),
      20,
    ],
    ['waits for an outsider that keeps up', leader([follower(2, 70), follower(3, 20)], { isr: [1, 2] }), 20],
    [
      'ignores an outsider that may not join',
      leader([follower(2, 70), follower(3, 20, { eligible: false })], { isr: [1, 2] }),
      70,
    ],
  ])('%s', (_name, view, expected) => {
    expect(nextHighWatermark(view, NOW_MS)).toBe(expected);
  });
});

describe('expansion', () => {
  it.each([
    ['takes followers at the high watermark', [follower(2, 10), follower(3, 9)], {}, [2]],
    [
      "needs the epoch's start too (KAFKA-7128)",
      [follower(2, 10), follower(3, 40)],
      { epochStartOffset: 40 },
      [3],
    ],
    ['passes over an ineligible broker', [follower(2, 100, { eligible: false })], {}, []],
  ])('%s', (_name, followers, rest, expected) => {
    expect(followersToAdd(leader(followers, { isr: [1], ...rest }), NOW_MS)).toEqual(expected);
  });
});

describe('shrinking', () => {
  it('removes only who is both behind and late', () => {
    const followers = [
      follower(2, 99, stale),
      follower(3, 100, stale),
      follower(4, 0),
      follower(5, 0, stale),
    ];
    expect(followersToRemove(leader(followers, { isr: [1, 2, 3, 4] }), NOW_MS)).toEqual([2]);
  });

  it('leaves a partition alone once all are in sync at the end', () => {
    expect(isSettled(leader([follower(2, 100), follower(3, 100)]))).toBe(true);
    expect(isSettled(leader([follower(2, 100), follower(3, 99)]))).toBe(false);
    expect(isSettled(leader([follower(2, 100), follower(3, 100)], { isr: [1, 2] }))).toBe(false);
  });
});

describe('the time at which a follower was caught up', () => {
  const before = { endOffset: 10, caughtUpAtMs: 1, fetchedAtMs: 5, leaderEndOffsetAtFetch: 20 };

  it.each([
    ["is now at the leader's end", 30, 9],
    ['is the previous fetch at what was then the end', 20, 5],
    ['stays as it was short of that', 19, 1],
  ])('%s', (_name, fetchOffset, expected) => {
    expect(caughtUpTimeAfterFetch(before, fetchOffset, 30, 9)).toBe(expected);
  });
});
