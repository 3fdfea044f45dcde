import { franzGo } from '../clients/franz-go.ts';
import { defineScenario } from '../scenario.ts';
import { onNewTopic } from '../traffic.ts';
import { costOf } from '../workload.ts';

const PARTS = 10;
const RECORDS_PER_PART = 400_000;

export const memoryGrowth = defineScenario({
  name: 'memory-growth',
  phase: 'steady',
  systems: ['odradek'],
  figures: {
    growth: {
      title: 'Change in memory under load, from 200 MB of logs to 2 GB',
      unit: '×',
      value: { atMost: 1.2 },
    },
  },
  async run(stage, report) {
    const count = stage.scaled(RECORDS_PER_PART);
    await onNewTopic(stage, { count: PARTS * count }, async ({ topic }) => {
      const peaks = [];
      for (let part = 0; part < PARTS; part++) {
        const cost = await costOf(stage, count, () => franzGo('produce')(stage, { topic, count }));
        peaks.push(cost.peakResidentMegabytes);
      }
      report('growth', (peaks.at(-1) ?? NaN) / (peaks[0] ?? NaN));
    });
  },
});
