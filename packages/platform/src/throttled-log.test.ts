import { expect, it } from 'vitest';
import { ManualClock } from './doubles/manual-clock.ts';
import { ThrottledLog } from './throttled-log.ts';

it('writes ten lines in ten seconds, and then says how many it left out', async () => {
  const clock = new ManualClock();
  const lines = [];
  const log = new ThrottledLog({ clock, logger: { warn: (fields) => lines.push(fields) } });
  for (let index = 0; index < 1000; index++) log.warn({ index }, 'Refused');
  await clock.advance(10_000);
  log.warn({ index: 1000 }, 'Refused');
  expect(lines.slice(9)).toEqual([{ index: 9 }, { index: 1000, omitted: 990 }]);
});
