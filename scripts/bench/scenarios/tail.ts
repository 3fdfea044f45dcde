import { DescribeGroupsApi } from '@odradek/protocol';
import { javaProducer, runConsumer } from '../clients/kafka-tools.ts';
import type { Client } from '../clients/load.ts';
import type { Stage } from '../stage.ts';
import { clientRun, warm } from '../workload.ts';

async function isStable(stage: Stage, group: string): Promise<boolean> {
  const answers = await Promise.all(
    stage.brokers.map(({ id }) => stage.client.send(id, DescribeGroupsApi, { groups: [group] })),
  );
  return answers.some(({ groups }) => groups[0]?.groupState === 'Stable');
}

/** From the producer's start until a consumer that was waiting has every record. */
const produceAndConsume: Client = async (stage, load) => {
  const produce = async () => {
    await stage.until('the consumer to join', () => isStable(stage, load.topic));
    const startedAtMs = Date.now();
    await javaProducer(stage, load);
    return startedAtMs;
  };
  const [{ endedAtMs }, startedAtMs] = await Promise.all([runConsumer(stage, load, load.topic), produce()]);
  return (endedAtMs - startedAtMs) / 1000;
};

export const tail = warm({
  name: 'tail',
  title: 'Consume records as they are written',
  atLeast: 1,
  measure: clientRun(produceAndConsume),
});
