import { expect, it } from 'vitest';
import { plotRatios } from './plot.ts';
import { misses, summarize } from './results.ts';
import { defineScenario } from './scenario.ts';
import { markdownTables } from './table.ts';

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
  expect(markdownTables(rows)[1]).toMatch(/Pause +\| 200 ms \(100–900\) \| 1,000 ms +\| 0\.2 +\|\n/);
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

const rate = (system, value, more) => ({ scenario: 'crash', figure: 'rate', system, value, ...more });

it("judges by the brokers' CPU only where the client bounds Odradek's rate", () => {
  const use = (clientCores, brokerCores) => ({
    cpu: { clientCores, brokerCores, perBrokerSecond: 90 / brokerCores },
  });
  const against = (...cores) =>
    summarize([scenario], [rate('odradek', 100, use(...cores)), rate('kafka-4', 100, use(1, 0.9))]);
  const bound = against(1, 0.3);
  expect(misses(bound)).toEqual([]);
  expect(markdownTables(bound)[1]).toContain('| 1; 3 by broker CPU | 1.0 + 0.3 / 1.0 + 0.9');
  expect(misses(against(1, 0.9))).toEqual([
    'Missed: Rate: 1 of kafka-4 for the same broker CPU, and the target is ≥ 1.2',
  ]);
  expect(misses(against(0.5, 0.3))).toEqual(['Missed: Rate: 1 of kafka-4, and the target is ≥ 1.2']);
});

it('accepts no win over a Kafka that had not levelled off', () => {
  const rows = summarize([scenario], [rate('odradek', 200), rate('kafka-4', 100, { isUnsettled: true })]);
  expect(misses(rows)).toEqual(['Not proven: Rate: kafka-4 had not levelled off']);
  expect(markdownTables(rows)[1]).toContain('100 MB/s, not levelled off');
});

it("judges a limit on Odradek's own figure", () => {
  const rows = summarize([scenario], samples('growth', { odradek: [11], 'kafka-4': [20] }));
  expect(rows.map(({ target }) => target?.isMet)).toEqual([false, undefined]);
});

it('gives no ratio and no verdict where Odradek has no figure', () => {
  const [row] = summarize([scenario], samples('pause', { 'kafka-4': [1000] }));
  expect([row.ratio, row.target]).toEqual([undefined, undefined]);
});
