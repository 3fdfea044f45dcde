import { deferred, ManualClock, sleep } from '@odradek/platform';
import { expect, it, vi } from 'vitest';
import { Watchdog } from './watchdog.ts';

const SESSION_TIMEOUT_MS = 6000;

it('bears turns that are longer than a session timeout, one after another', async () => {
  const clock = new ManualClock();
  const onHung = vi.fn();
  new Watchdog(clock, SESSION_TIMEOUT_MS, () => sleep(clock, 11_000), onHung);
  await clock.advance(60_000);
  expect(onHung).not.toHaveBeenCalled();
});

it('trips on a hung thread, and tells when it answers again', async () => {
  const clock = new ManualClock();
  const answer = deferred();
  const [onHung, onResponsive] = [vi.fn(), vi.fn()];
  const watchdog = new Watchdog(clock, SESSION_TIMEOUT_MS, () => answer.promise, onHung);
  await clock.advance(13_000);
  expect(onHung).toHaveBeenCalled();
  void watchdog.untilResponsive().then(onResponsive);
  await clock.advance(30_000);
  expect(onResponsive).not.toHaveBeenCalled();

  answer.resolve();
  await clock.advance(1);
  expect(onResponsive).toHaveBeenCalledOnce();
});
