import { javaProducer } from '../clients/kafka-tools.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { failoverMs, resize, settle, shutdownMs } from '../wide-topics.ts';
import { clientRun } from '../workload.ts';

const AT_MOST_TENFOLD = { unit: '×', value: { atMost: 10 } };

/** The first two passes warm up the brokers, which have been restarted. */
async function busyPartitionRate(stage: Stage): Promise<number> {
  const produce = () =>
    clientRun(javaProducer, { partitions: 1, recordBytes: 1000 })(stage, stage.scaled(300_000));
  await produce();
  await produce();
  const { count, seconds } = await produce();
  return count / seconds;
}

async function handOvers(stage: Stage, topics: readonly string[]) {
  const shutdown = await shutdownMs(stage, topics);
  await settle(stage, topics);
  return { shutdown, failover: await failoverMs(stage, topics) };
}

/** Must come last on its cluster, which it leaves with 100,000 partitions. */
export const partitionGrowth = defineScenario({
  name: 'partition-growth',
  phase: 'cold',
  systems: ['odradek'],
  figures: {
    busy: {
      title: 'Change in the rate of a busy partition, when 10,000 idle ones are added',
      unit: '×',
      value: { atLeast: 0.9 },
    },
    shutdown: { title: 'Change in shutdown time, from 1,000 partitions to 10,000', ...AT_MOST_TENFOLD },
    failover: {
      title: 'Change in controller failover time, from 1,000 partitions to 10,000',
      ...AT_MOST_TENFOLD,
    },
    takeover: {
      title: 'Change in controller failover time, from 10,000 partitions to 100,000',
      ...AT_MOST_TENFOLD,
    },
  },
  async run(stage, report) {
    await resize(stage, 0);
    const aloneRate = await busyPartitionRate(stage);
    const few = await handOvers(stage, await resize(stage, 1000));

    const topics = await resize(stage, 10_000);
    report('busy', (await busyPartitionRate(stage)) / aloneRate);
    const many = await handOvers(stage, topics);
    report('shutdown', many.shutdown / few.shutdown);
    report('failover', many.failover / few.failover);

    report('takeover', (await failoverMs(stage, await resize(stage, 100_000))) / many.failover);
  },
});
