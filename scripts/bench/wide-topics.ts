// Thousands of partitions with three replicas each, as topics of 500.
import assert from 'node:assert/strict';
import { ElectionType, ElectLeadersApi } from '@odradek/protocol';
import { franzGo } from './clients/franz-go.ts';
import type { BenchBroker } from './cluster.ts';
import type { Stage } from './stage.ts';
import { elapsedMs } from './statistics.ts';

const PARTITIONS_PER_TOPIC = 500;
const PREFIX = 'wide-';

/** Creates or deletes topics until they hold this many partitions, and returns their names. */
export async function resize(stage: Stage, partitions: number): Promise<string[]> {
  const topics = Array.from(
    { length: partitions / PARTITIONS_PER_TOPIC },
    (_, index) => PREFIX + String(index),
  );
  await stage.heal();
  const existing = (await stage.topicNames()).filter((name) => name.startsWith(PREFIX));
  for (const topic of existing.filter((name) => !topics.includes(name))) await stage.deleteTopic(topic);
  for (const topic of topics.filter((name) => !existing.includes(name))) {
    await stage.createTopic(topic, stage.spreadReplicas(stage.scaled(PARTITIONS_PER_TOPIC)));
  }
  await settle(stage, topics);
  return topics;
}

/** Brings the cluster to rest, with each broker leading a third of the partitions. */
export async function settle(stage: Stage, topics: readonly string[]): Promise<void> {
  await stage.heal();
  const partitions = Array.from({ length: stage.scaled(PARTITIONS_PER_TOPIC) }, (_, index) => index);
  for (const topic of topics) {
    const topicPartitions = [{ topic, partitions }];
    await stage.admin(ElectLeadersApi, { electionType: ElectionType.PREFERRED, topicPartitions });
  }
  await stage.untilPartitions(
    topics,
    'preferred leaders',
    (state) => state.leaderId === state.replicaNodes[0],
    100,
  );
  for (const topic of topics) await stage.untilLeadersServe(topic);
}

/** One record, so that a stop has a log to flush for each. */
export async function writeToEach(stage: Stage, topics: readonly string[]): Promise<void> {
  const count = stage.scaled(PARTITIONS_PER_TOPIC);
  for (const topic of topics) await franzGo('produce', { spreadOver: count })(stage, { topic, count });
}

function untilLedByOthers(stage: Stage, topics: readonly string[], gone: BenchBroker): Promise<void> {
  return stage.untilPartitions(
    topics,
    'new leaders',
    ({ leaderId }) => leaderId >= 0 && leaderId !== gone.id,
  );
}

/** From asking a broker that is not the controller to stop, until its process has gone. */
export async function shutdownMs(stage: Stage, topics: readonly string[]): Promise<number> {
  const leaving = await stage.plainBroker();
  const ms = await elapsedMs(() => leaving.stop());
  await untilLedByOthers(stage, topics, leaving);
  return ms;
}

/** From kill -9 of the controller until both survivors show a live leader for each partition. */
export async function failoverMs(stage: Stage, topics: readonly string[]): Promise<number> {
  const controller = await stage.controller();
  const ms = await elapsedMs(async () => {
    await controller.kill();
    await untilLedByOthers(stage, topics, controller);
  });
  for (const topic of topics) {
    const listed = (await stage.client.metadata([topic])).topics[0]?.partitions;
    assert.equal(listed?.length, stage.scaled(PARTITIONS_PER_TOPIC));
  }
  return ms;
}
