import { expect, it } from 'vitest';
import { plotRatios } from './plot.ts';
import { misses, summarize } from './results.ts';
import { defineScenario } from './scenario.ts';
import { markdownTable } from './table.ts';

const scenario = defineScenario({
  name: 'crash',
  phase: 'restarts',
  systems: ['odradek', 'kafka-4', 'kafka-3.9', 'kafka-4-6s'],
  figures: {
    pause: { title: 'Pause', unit: 'ms', ratio: { atMost: 0.1 } },
    rate: { title: 'Rate', unit: 'MB/s', ratio: { atLeast: 1.2 } },
    growth: { title: 'Growth', unit: '×', value: { atMost: 10 } },
  },
  run: () => Promise.resolve(),
});

const samples = (figure, bySystem) =>
  Object.entries(bySystem).flatMap(([system, values]) =>
    values.map((value) => ({ scenario: 'crash', figure, system, value })),
  );

it("judges the ratio of medians, and only against Kafka's defaults", () => {
  const pauses = {
    odradek: [900, 100, 200],
    'kafka-4': [1000],
    'kafka-3.9': [3000, 5000],
    'kafka-4-6s': [500],
  };
  const rows = summarize([scenario], samples('pause', pauses));
  expect(rows.map(({ median, ratio, target }) => [median, ratio, target?.isMet])).toEqual([
    [200, undefined, undefined],
    [1000, 0.2, false],
    [4000, 0.05, true],
    [500, 0.4, undefined],
  ]);
  expect(markdownTable(rows)).toMatch(/Pause +\| 200 ms \(100–900\) \| 1,000 ms +\| 0\.2 +\|\n/);
  expect(misses(rows)).toEqual(['Missed: Pause: 0.2 of kafka-4, and the target is ≤ 0.1']);
});

it('judges a figure of which more is better, and plots both kinds the same way round', () => {
  const rows = summarize(
    [scenario],
    [
      ...samples('pause', { odradek: [50], 'kafka-4': [1000] }),
      ...samples('rate', { odradek: [110], 'kafka-4': [100] }),
    ],
  );
  expect(misses(rows)).toEqual(['Missed: Rate: 1.1 of kafka-4, and the target is ≥ 1.2']);
  expect(plotRatios(rows)).toMatch(/>Pause<.*>20×<.*>Rate<.*>1\.1×</s);
});

it("judges a limit on Odradek's own figure", () => {
  const rows = summarize([scenario], samples('growth', { odradek: [11], 'kafka-4': [20] }));
  expect(rows.map(({ target }) => target?.isMet)).toEqual([false, undefined]);
});

it('gives no ratio and no verdict where Odradek has no figure', () => {
  const [row] = summarize([scenario], samples('pause', { 'kafka-4': [1000] }));
  expect([row.ratio, row.target]).toEqual([undefined, undefined]);
});
