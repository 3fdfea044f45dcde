// What the scenarios that move records share.
import assert from 'node:assert/strict';
import { DescribeLogDirsApi } from '@odradek/protocol';
import { type Load, megabytes } from './clients/load.ts';
import type { Stage } from './stage.ts';
import { sum } from './statistics.ts';
import { touchPages } from './touch-pages.ts';

export const PARTITIONS = 12;
const REPLICAS = 3;

export interface Shape extends Omit<Load, 'topic'> {
  /** `PARTITIONS` by default. */
  readonly partitions?: number;
  /** How many offsets each of the count takes up: 1 by default. */
  readonly offsetsEach?: number;
}

/** Runs `work` on a new topic, and deletes it once it is seen to hold exactly what was written. */
export async function onNewTopic<T>(
  stage: Stage,
  { partitions = PARTITIONS, offsetsEach = 1, ...rest }: Shape,
  work: (load: Load) => Promise<T>,
): Promise<T> {
  const load = { ...rest, topic: stage.newName('load') };
  await stage.createTopic(load.topic, stage.spreadReplicas(partitions));
  await stage.untilLeadersServe(load.topic);
  touchPages(stage.rig.directory, 1.1e6 * REPLICAS * megabytes(load));
  const result = await work(load);
  const [expected, count] = [offsetsEach * load.count, () => stage.countRecords(load.topic, partitions)];
  // The markers of a transaction follow its acknowledgement.
  if (offsetsEach > 1) await stage.until('the last markers', async () => (await count()) >= expected);
  assert.equal(await count(), expected);
  await stage.deleteTopic(load.topic);
  return result;
}

/** The size of a broker's replicas of a topic. */
export async function storedBytes(stage: Stage, brokerId: number, topic: string): Promise<number> {
  const partitions = Array.from({ length: PARTITIONS }, (_, index) => index);
  const { results } = await stage.client.send(brokerId, DescribeLogDirsApi, {
    topics: [{ topic, partitions }],
  });
  const replicas = results.flatMap(({ topics }) => topics.flatMap((each) => each.partitions));
  return sum(replicas.map(({ partitionSize }) => partitionSize));
}
