import { kafkaTools } from '../clients/kafka-tools.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { onNewTopic, produceCost, warmUp } from '../traffic.ts';

const RECORD_BYTES = 1000;
const PEAK_RECORDS = 200_000;
const DURATION_SECONDS = 6;

async function peakRecordsPerSecond(stage: Stage): Promise<number> {
  const properties = { 'linger.ms': 0 };
  const shape = { records: stage.scaled(PEAK_RECORDS), recordBytes: RECORD_BYTES, properties };
  return ((await produceCost(stage, kafkaTools, 1, shape)).megabytesPerSecond * 1e6) / RECORD_BYTES;
}

export const latency = defineScenario({
  name: 'latency',
  phase: 'steady',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: {
    rate: { title: "Load for the latency figures: half of Kafka's peak rate", unit: 'MB/s' },
    median: { title: 'End-to-end latency under that load, median', unit: 'ms', ratio: { atMost: 0.8 } },
    p99: { title: 'End-to-end latency under that load, p99', unit: 'ms', ratio: { atMost: 0.8 } },
  },
  async run(stage, report) {
    await warmUp(stage);
    const rate = (stage.rig.latencyRecordsPerSecond ??= (await peakRecordsPerSecond(stage)) / 2);
    const shape = { records: stage.scaled(rate * DURATION_SECONDS), recordBytes: RECORD_BYTES };
    const output = await onNewTopic(stage, 1, shape, ({ topic, records }) =>
      stage.rig.tools.run('LatencyProbe', [stage.bootstrapServers, topic, RECORD_BYTES, rate, records]),
    );
    const [median, p99] = output.split(' ');
    report('rate', (rate * RECORD_BYTES) / 1e6);
    report('median', Number(median));
    report('p99', Number(p99));
  },
});
