import { ManualClock } from '@odradek/platform';
import { expect, it } from 'vitest';
import { Budget, chooseHoarders } from './budget.ts';

const NOW_MS = 100_000;
const holding = (name, amount, ageMs) => ({ name, amount, sinceMs: NOW_MS - ageMs });
const chosen = (holdings, excess) => chooseHoarders(holdings, excess, NOW_MS).map(({ name }) => name);

it('drops the stalled before a larger holder that makes progress', () => {
  const holdings = [holding('busy', 50, 900), holding('stalled', 20, 1000), holding('older', 20, 9000)];
  expect(chosen(holdings, 20)).toEqual(['older']);
  expect(chosen(holdings, 21)).toEqual(['older', 'stalled']);
  expect(chosen(holdings, 41)).toEqual(['older', 'stalled', 'busy']);
});

it('spares a fetch that has waited long, since it holds next to nothing', () => {
  expect(chosen([holding('waiting', 2000, 90_000), holding('flood', 9e7, 10)], 1)).toEqual(['flood']);
});

function budgetOf(limit) {
  const clock = new ManualClock();
  const budget = new Budget(clock, limit);
  const dropped = [];
  const open = (name, measure?) => budget.open({ drop: (amount) => dropped.push([name, amount]), measure });
  return { clock, budget, dropped, open };
}

it('drops a hoarder, and not the one that went over', async () => {
  const { clock, budget, dropped, open } = budgetOf(100);
  const [hoarder, busy] = [open('hoarder'), open('busy')];
  busy.set(40);
  hoarder.set(40);
  await clock.advance(2000);
  busy.noteProgress(clock.monotonicMs());
  busy.set(60);
  expect(dropped).toEqual([]);
  busy.set(61);
  hoarder.set(90);
  expect({ dropped, used: budget.used }).toEqual({ dropped: [['hoarder', 40]], used: 61 });
});

it('measures again before it drops anyone', () => {
  const { budget, dropped, open } = budgetOf(100);
  open('drained', () => 0).set(90);
  open('busy').set(20);
  expect({ dropped, used: budget.used }).toEqual({ dropped: [], used: 20 });
});
