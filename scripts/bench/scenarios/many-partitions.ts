import assert from 'node:assert/strict';
import { ElectionType, ElectLeadersApi, ListOffsetsApi, ListOffsetsTimestamp } from '@odradek/protocol';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs } from '../statistics.ts';
import { AT_DEFAULTS, AT_EQUAL_TIMEOUTS, type BenchBroker } from '../systems.ts';

const PARTITIONS_PER_TOPIC = 500;
const FEW_TOPICS = 2;
const MANY_TOPICS = 20;

const topicNames = (count: number) => Array.from({ length: count }, (_, index) => `wide-${index}`);
const partitionIndexes = (stage: Stage) =>
  Array.from({ length: stage.scaled(PARTITIONS_PER_TOPIC) }, (_, index) => index);

/** Metadata runs ahead of the brokers' work on their logs, which must be over before anything is timed. */
async function untilLeadersServe(stage: Stage, name: string): Promise<void> {
  for (const { id } of stage.brokers) {
    await stage.until(
      `broker ${id} to serve ${name}`,
      async () => {
        const led =
          (await stage.client.metadata([name])).topics[0]?.partitions.filter(
            ({ leaderId }) => leaderId === id,
          ) ?? [];
        const partitions = led.map(({ partitionIndex }) => ({
          partitionIndex,
          timestamp: ListOffsetsTimestamp.LATEST,
        }));
        const { topics } = await stage.client.send(id, ListOffsetsApi, {
          replicaId: -1,
          topics: [{ name, partitions }],
        });
        return topics.every((topic) => topic.partitions.every(({ errorCode }) => errorCode === 0));
      },
      50,
    );
  }
}

/** Brings the cluster to rest, with each broker leading a third of the partitions. */
async function settle(stage: Stage, topics: readonly string[]): Promise<void> {
  await stage.heal();
  for (const topic of topics) {
    const topicPartitions = [{ topic, partitions: partitionIndexes(stage) }];
    await stage.admin(ElectLeadersApi, { electionType: ElectionType.PREFERRED, topicPartitions });
  }
  await stage.untilPartitions(
    topics,
    'preferred leaders',
    (state) => state.leaderId === state.replicaNodes[0],
    100,
  );
  for (const topic of topics) await untilLeadersServe(stage, topic);
}

function untilLedByOthers(stage: Stage, topics: readonly string[], gone: BenchBroker): Promise<void> {
  return stage.untilPartitions(
    topics,
    'new leaders',
    ({ leaderId }) => leaderId >= 0 && leaderId !== gone.id,
  );
}

async function measure(
  stage: Stage,
  topicCount: number,
  existingCount: number,
  onShutdown?: (ms: number) => void,
) {
  const topics = topicNames(topicCount);
  for (const topic of topics.slice(existingCount))
    await stage.createTopic(topic, stage.spreadReplicas(partitionIndexes(stage).length));

  await settle(stage, topics);
  const leaving = await stage.plainBroker();
  const shutdownMs = await elapsedMs(() => leaving.stop());
  await untilLedByOthers(stage, topics, leaving);
  onShutdown?.(shutdownMs);

  await settle(stage, topics);
  const controller = await stage.controller();
  const failoverMs = await elapsedMs(async () => {
    await controller.kill();
    await untilLedByOthers(stage, topics, controller);
  });
  const listed = (await stage.client.metadata(topics)).topics.flatMap(({ partitions }) => partitions);
  assert.equal(listed.length, topicCount * partitionIndexes(stage).length);
  return { shutdownMs, failoverMs };
}

/** Must come last on its cluster, since it leaves the partitions there. */
export const manyPartitions = defineScenario({
  name: 'many-partitions',
  systems: [...AT_DEFAULTS, 'odradek-timeout'],
  slowSystems: AT_EQUAL_TIMEOUTS.filter((system) => system !== 'odradek-timeout'),
  figures: {
    failover: {
      title: '10,000 partitions: all have leaders after kill -9 of the controller',
      unit: 'ms',
      maxRatio: 0.2,
    },
    shutdown: { title: '10,000 partitions: controlled shutdown', unit: 'ms', maxRatio: 1 },
    fewFailover: { title: '1,000 partitions: all have leaders after kill -9 of the controller', unit: 'ms' },
    fewShutdown: { title: '1,000 partitions: controlled shutdown', unit: 'ms' },
    failoverGrowth: {
      title: 'Growth of that failover from 1,000 to 10,000 partitions',
      unit: '×',
      maxValue: 10,
    },
    shutdownGrowth: {
      title: 'Growth of that shutdown from 1,000 to 10,000 partitions',
      unit: '×',
      maxValue: 10,
    },
  },
  async run(stage, report) {
    const few = stage.system === 'odradek' ? await measure(stage, FEW_TOPICS, 0) : undefined;
    if (few) {
      report('fewFailover', few.failoverMs);
      report('fewShutdown', few.shutdownMs);
      await stage.heal();
    }
    const many = await measure(stage, MANY_TOPICS, few ? FEW_TOPICS : 0, (ms) => report('shutdown', ms));
    report('failover', many.failoverMs);
    if (few) {
      report('failoverGrowth', many.failoverMs / few.failoverMs);
      report('shutdownGrowth', many.shutdownMs / few.shutdownMs);
    }
  },
});
