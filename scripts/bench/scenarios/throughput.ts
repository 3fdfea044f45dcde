import { kafkaTools } from '../clients/kafka-tools.ts';
import { librdkafka } from '../clients/librdkafka.ts';
import type { LoadClient } from '../clients/load.ts';
import { defineScenario, type Figure, type Scenario } from '../scenario.ts';
import { sum } from '../statistics.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { produceCost, warmUp } from '../traffic.ts';

const SIZES = [
  { label: '100 B', recordBytes: 100, records: 600_000 },
  { label: '1 KB', recordBytes: 1000, records: 100_000 },
];
const CASES = SIZES.flatMap(({ label, ...size }) =>
  [1, 30].flatMap((partitions) =>
    ['none', 'lz4'].map((compression) => ({
      ...size,
      partitions,
      compression,
      label: `${label}, ${partitions} ${partitions === 1 ? 'partition' : 'partitions'}, ${compression === 'none' ? 'plain' : compression}`,
    })),
  ),
);

/** `multiple` gives a faster client more records, so that its measurements last as long. */
function produce(name: string, clientName: string, client: LoadClient, multiple: number): Scenario {
  const rates = CASES.map(({ label }): [string, Figure] => [
    label,
    { title: `Produce, ${clientName}: ${label}`, unit: 'MB/s', ratio: { atLeast: 1.2 } },
  ]);
  return defineScenario<string>({
    name,
    phase: 'steady',
    systems: AT_DEFAULTS,
    optionalSystems: OLDER_KAFKA,
    figures: {
      ...Object.fromEntries(rates),
      cpu: { title: `Broker CPU per GB replicated, ${clientName}`, unit: 's', ratio: { atMost: 1 } },
    },
    async run(stage, report) {
      await warmUp(stage);
      const cpuCosts = [];
      for (const { label, partitions, compression, records, recordBytes } of CASES) {
        const properties = { 'compression.type': compression };
        const shape = { records: stage.scaled(multiple * records), recordBytes, properties };
        const cost = await produceCost(stage, client, partitions, shape);
        report(label, cost.megabytesPerSecond);
        cpuCosts.push(cost.cpuSecondsPerGigabyte);
      }
      report('cpu', sum(cpuCosts) / cpuCosts.length);
    },
  });
}

export const throughput = produce('throughput', 'Java', kafkaTools, 1);
export const librdkafkaThroughput = produce('throughput-librdkafka', 'librdkafka', librdkafka, 2);
