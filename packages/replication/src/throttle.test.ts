import { describe, expect, it } from 'vitest';
import { ManualClock } from '@odradek/platform';
import { parseThrottledReplicas, Throttle } from './throttle.ts';

describe('parseThrottledReplicas', () => {
  it('reads a list, a star and nothing', () => {
    const listed = parseThrottledReplicas(' 0:1, 12:3');
    expect([listed(0, 1), listed(12, 3), listed(0, 3)]).toEqual([true, true, false]);
    expect(parseThrottledReplicas('*')(5, 5)).toBe(true);
    expect(parseThrottledReplicas('')(0, 1)).toBe(false);
  });

  it.each(['0', '0:', 'a:1', '0:1,*', '0:-1'])('refuses %s', (text) => {
    expect(parseThrottledReplicas(text)).toBeUndefined();
  });
});

describe('Throttle', () => {
  it("delays until an overdraft is paid, and saves up at most a second's bytes", async () => {
    const clock = new ManualClock();
    const throttle = new Throttle(clock, () => 1000);
    throttle.record(400);
    expect(throttle.delayMs()).toBe(400);
    await clock.advance(60_000);
    throttle.record(1250);
    expect(throttle.delayMs()).toBe(250);
  });

  it('lets in-sync traffic delay others by a second at most', async () => {
    const clock = new ManualClock();
    const throttle = new Throttle(clock, () => 1000);
    throttle.recordUnthrottled(1e9);
    expect(throttle.delayMs()).toBe(1000);
    await clock.advance(1000);
    expect(throttle.delayMs()).toBe(0);
  });

  it('forgets its debt when the limit is lifted', () => {
    let rate = 1;
    const throttle = new Throttle(new ManualClock(), () => rate);
    throttle.record(1e6);
    rate = Infinity;
    expect(throttle.delayMs()).toBe(0);
    rate = 1;
    expect(throttle.delayMs()).toBe(0);
  });
});
