import { kafkaTools } from '../clients/kafka-tools.ts';
import { librdkafka } from '../clients/librdkafka.ts';
import { megabytes } from '../clients/load.ts';
import { residentMegabytes } from '../processes.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { sum } from '../statistics.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { onNewTopic, warmUp } from '../traffic.ts';

const PARTITIONS = 6;
const RECORDS = 2_000_000;
const PARTS = 10;
const SAMPLE_INTERVAL_MS = 250;

async function peakResidentMegabytes(stage: Stage, work: Promise<unknown>): Promise<number> {
  let peak = 0;
  const sample = () => (peak = Math.max(peak, sum(stage.pids.map(residentMegabytes))));
  const sampler = setInterval(sample, SAMPLE_INTERVAL_MS);
  await work.finally(() => clearInterval(sampler));
  return sample();
}

export const largeLog = defineScenario({
  name: 'large-log',
  phase: 'steady',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: {
    memory: { title: 'Resident memory of the cluster under load', unit: 'MB', ratio: { atMost: 0.3 } },
    memoryGrowth: {
      title: 'Change in that memory, from 200 MB of logs to 2 GB',
      unit: '×',
      value: { atMost: 1.2 },
    },
    java: { title: 'Consume 2 GB from the start, Java', unit: 'MB/s', ratio: { atLeast: 1 } },
    librdkafka: { title: 'Consume 2 GB from the start, librdkafka', unit: 'MB/s', ratio: { atLeast: 1 } },
  },
  async run(stage, report) {
    await warmUp(stage);
    const partRecords = stage.scaled(RECORDS / PARTS);
    await onNewTopic(stage, PARTITIONS, { records: PARTS * partRecords, recordBytes: 1000 }, async (load) => {
      const peaks = [];
      for (let part = 0; part < PARTS; part++) {
        peaks.push(
          await peakResidentMegabytes(stage, librdkafka.produce(stage, { ...load, records: partRecords })),
        );
      }
      report('memory', Math.max(...peaks));
      report('memoryGrowth', (peaks.at(-1) ?? NaN) / (peaks[0] ?? NaN));
      report('java', megabytes(load) / (await kafkaTools.consume(stage, load)));
      report('librdkafka', megabytes(load) / (await librdkafka.consume(stage, load)));
    });
  },
});
