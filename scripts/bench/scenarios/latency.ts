import { runFranzGo } from '../clients/franz-go.ts';
import { defineScenario, type Scenario } from '../scenario.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { onNewTopic } from '../traffic.ts';

const RECORDS_PER_SECOND = 20_000;
const DURATION_SECONDS = 2;

function latency(name: string, phase: Scenario['phase'], title: string): Scenario {
  return defineScenario({
    name,
    phase,
    systems: AT_DEFAULTS,
    optionalSystems: OLDER_KAFKA,
    figures: {
      median: {
        title: `${title}, median`,
        unit: 'ms',
        ratio: phase === 'warm' ? { atMost: 0.8 } : undefined,
      },
      p99: { title: `${title}, p99`, unit: 'ms', ratio: { atMost: 0.5 } },
    },
    async run(stage, report) {
      const shape = { count: 1 + stage.scaled(RECORDS_PER_SECOND * DURATION_SECONDS), partitions: 1 };
      const [median = NaN, p99 = NaN] = await onNewTopic(stage, shape, (load) =>
        runFranzGo(stage, 'latency', { ...load, perSecond: RECORDS_PER_SECOND }),
      );
      report('median', median);
      report('p99', p99);
    },
  });
}

export const warmLatency = latency('latency', 'warm', 'End-to-end latency at 10 MB/s');
export const coldLatency = latency('cold-latency', 'cold', 'End-to-end latency in the first seconds');
