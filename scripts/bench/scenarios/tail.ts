import { DescribeGroupsApi } from '@odradek/protocol';
import { kafkaTools, runConsumer } from '../clients/kafka-tools.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { costOf, onNewTopic, warmUp } from '../traffic.ts';

const PARTITIONS = 6;
const RECORDS = 150_000;

async function isStable(stage: Stage, group: string): Promise<boolean> {
  const answers = await Promise.all(
    stage.brokers.map(({ id }) => stage.client.send(id, DescribeGroupsApi, { groups: [group] })),
  );
  return answers.some(({ groups }) => groups[0]?.groupState === 'Stable');
}

export const tail = defineScenario({
  name: 'tail',
  phase: 'steady',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: { rate: { title: 'Consume records as they are written', unit: 'MB/s', ratio: { atLeast: 1 } } },
  async run(stage, report) {
    await warmUp(stage);
    const shape = { records: stage.scaled(RECORDS), recordBytes: 1000 };
    const cost = await onNewTopic(stage, PARTITIONS, shape, (load) =>
      costOf(stage, load, async () => {
        const produce = async () => {
          await stage.until('the consumer to join', () => isStable(stage, load.topic));
          const startedAtMs = Date.now();
          await kafkaTools.produce(stage, load);
          return startedAtMs;
        };
        const [{ endedAtMs }, startedAtMs] = await Promise.all([runConsumer(stage, load), produce()]);
        return (endedAtMs - startedAtMs) / 1000;
      }),
    );
    report('rate', cost.megabytesPerSecond);
  },
});
