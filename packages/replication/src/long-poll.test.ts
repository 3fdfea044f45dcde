import { expect, it, vi } from 'vitest';
import { ManualClock } from '@odradek/platform';
import { LongPoll } from './long-poll.ts';

it('lets a fetch that is short of its minimum read again only when there is news', async () => {
  const clock = new ManualClock();
  const poll = new LongPoll(clock, 500);
  const resumed = vi.fn();
  const pass = async (durationMs) => {
    await clock.advance(durationMs);
    await new Promise(setImmediate);
  };
  void poll.wait(true).then(resumed);
  await pass(200);
  expect(resumed).toHaveBeenCalledTimes(0);
  poll.wake();
  await pass(5);
  poll.wake();
  expect(resumed).toHaveBeenCalledTimes(0);
  await pass(5);
  expect(resumed).toHaveBeenCalledTimes(1);
  expect(poll.isOver).toBe(false);
  void poll.wait(true).then(resumed);
  await pass(290);
  expect(resumed).toHaveBeenCalledTimes(2);
  expect(poll.isOver).toBe(true);
});
