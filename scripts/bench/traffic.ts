// What the scenarios that move records share.
import assert from 'node:assert/strict';
import { kafkaTools } from './clients/kafka-tools.ts';
import { librdkafka } from './clients/librdkafka.ts';
import { type Load, type LoadClient, megabytes } from './clients/load.ts';
import type { Stage } from './stage.ts';
import { touchPages } from './touch-pages.ts';

const REPLICAS = 3;
const WARM_UP_PASSES = 2;

export interface Cost {
  readonly megabytesPerSecond: number;
  readonly cpuSecondsPerGigabyte: number;
}

/** Runs `work` on a new topic, and deletes it once it is seen to hold exactly the load's records. */
export async function onNewTopic<T>(
  stage: Stage,
  partitions: number,
  shape: Omit<Load, 'topic'>,
  work: (load: Load) => Promise<T>,
): Promise<T> {
  const load = { ...shape, topic: stage.newName('load') };
  await stage.createTopic(load.topic, stage.spreadReplicas(partitions));
  await stage.untilLeadersServe(load.topic);
  touchPages(stage.rig.directory, 1.1 * REPLICAS * load.records * load.recordBytes);
  const result = await work(load);
  assert.equal(await stage.countRecords(load.topic, partitions), load.records);
  await stage.deleteTopic(load.topic);
  return result;
}

/** `move` resolves with the seconds that the load took. */
export async function costOf(stage: Stage, load: Load, move: () => Promise<number>): Promise<Cost> {
  const cpuBefore = stage.brokerCpuSeconds();
  const seconds = await move();
  return {
    megabytesPerSecond: megabytes(load) / seconds,
    cpuSecondsPerGigabyte: (stage.brokerCpuSeconds() - cpuBefore) / (megabytes(load) / 1000),
  };
}

export function produceCost(
  stage: Stage,
  client: LoadClient,
  partitions: number,
  shape: Omit<Load, 'topic'>,
): Promise<Cost> {
  return onNewTopic(stage, partitions, shape, (load) =>
    costOf(stage, load, () => client.produce(stage, load)),
  );
}

/** Gives the compilers of the brokers, and of the client, each kind of request to work on. Once a cluster. */
export async function warmUp(stage: Stage): Promise<void> {
  if (stage.isWarm) return;
  stage.isWarm = true;
  const shapes: Omit<Load, 'topic'>[] = [
    { records: stage.scaled(30_000), recordBytes: 100, properties: { 'batch.size': 200, 'linger.ms': 0 } },
    { records: stage.scaled(500_000), recordBytes: 100, properties: { 'compression.type': 'lz4' } },
    { records: stage.scaled(200_000), recordBytes: 1000 },
  ];
  for (let pass = 0; pass < WARM_UP_PASSES; pass++) {
    for (const shape of shapes) {
      await onNewTopic(stage, REPLICAS, shape, async (load) => {
        await kafkaTools.produce(stage, load);
        await (pass === 0 ? librdkafka : kafkaTools).consume(stage, load);
      });
    }
  }
}
