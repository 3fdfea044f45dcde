import { expect, it } from 'vitest';
import { OutageMeter } from './outage-meter.ts';

it('charges each partition for the rounds in which nobody served it', () => {
  const meter = new OutageMeter([1, 4, 7], 100);
  meter.addRound(new Set([1, 4, 7]), 105);
  meter.addRound(new Set([7]), 115);
  meter.addRound(new Set([4, 7]), 135);
  meter.addRound(new Set([1, 4, 7]), 140);
  expect(meter.outagesMs).toEqual([0, 10, 30]);
  expect(meter.meanRoundMs).toBe(10);
});
