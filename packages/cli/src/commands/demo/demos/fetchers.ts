import { throwIfError } from '@odradek/client';
import type { Broker } from '@odradek/cluster';
import {
  AlterReplicaLogDirsApi,
  ConfigOperation,
  ConfigResourceType,
  IncrementalAlterConfigsApi,
} from '@odradek/protocol';
import { plural, table } from '../../admin/common/output.ts';
import { stateOf, until } from '../observe.ts';
import type { Show } from '../show.ts';
import { type Stage, startStage } from '../stage.ts';

const PARTITIONS = 12;

async function resize({ client }: Stage, { id }: Broker, size: number): Promise<void> {
  const configs = [
    { name: 'num.replica.fetchers', configOperation: ConfigOperation.SET, value: String(size) },
  ];
  const { responses } = await client.send(id, IncrementalAlterConfigsApi, {
    resources: [{ resourceType: ConfigResourceType.BROKER, resourceName: String(id), configs }],
  });
  throwIfError(responses[0], 'Resizing the pool');
}

async function showPool(show: Show, broker: Broker, size: number): Promise<void> {
  const { replicas, replicaFetcherManager } = await until(`a pool of ${size}`, async () => {
    const state = await stateOf(broker);
    return state.replicaFetcherManager.numFetchersPerBroker === size && state;
  });
  const threads = replicaFetcherManager.threads.toSorted((a, b) => a.name.localeCompare(b.name));
  const lines = table(threads, {
    THREAD: ({ name }) => name,
    'FROM BROKER': ({ sourceBrokerId }) => sourceBrokerId,
    PARTITIONS: ({ partitionCount }) => partitionCount,
  });
  show.say(
    `With num.replica.fetchers=${size}, broker ${broker.id} runs:`,
    ...lines.map((line) => `  ${line}`),
  );
  const followed = replicas.filter(({ role }) => role === 'follower').length;
  const fetched = threads.reduce((sum, { partitionCount }) => sum + partitionCount, 0);
  show.claim(
    fetched === followed && threads.every(({ fetcherId, isDead }) => fetcherId < size && !isDead),
    `${plural(threads.length, 'live thread')} fetch ${fetched} of the ${followed} partitions that it follows.`,
  );
  show.say('');
}

async function moveReplica(
  show: Show,
  { client, topic }: Stage,
  broker: Broker,
  partition: number,
): Promise<void> {
  const replica = async () =>
    (await stateOf(broker)).replicas.find((it) => it.topic === topic && it.partition === partition);
  const before = await until('the replica', replica);
  const from = broker.logDirectories.indexOf(before.directory);
  const path = broker.logDirectories[1 - from] ?? '';
  const { results } = await client.send(broker.id, AlterReplicaLogDirsApi, {
    dirs: [{ path, topics: [{ name: topic, partitions: [partition] }] }],
  });
  throwIfError(results[0]?.partitions[0], 'Moving the replica');
  show.say(
    `Asked broker ${broker.id} to move its replica of ${topic}-${partition} out of log directory ${from + 1}.`,
  );

  const after = await until('the move', async () => {
    const current = await replica();
    return current?.directory === path && current.futureDirectory === undefined && current;
  });
  show.claim(
    after.logEndOffset >= before.highWatermark,
    `It is in directory ${2 - from}. Its log ended at offset ${before.logEndOffset}, and now ends at ${after.logEndOffset}.`,
  );
}

export async function play(show: Show): Promise<void> {
  show.say(`A broker's replication is rearranged, while ${PARTITIONS} partitions take writes.`, '');
  const { cluster, stage } = await startStage(show, { partitions: PARTITIONS, logDirectories: 2 });
  const broker = await cluster.leader(stage.topic, 0);
  await showPool(show, broker, 1);
  // As in Kafka, one change can at most double or halve the pool.
  for (const size of [2, 4, 2]) {
    await resize(stage, broker, size);
    await stage.progress();
    await showPool(show, broker, size);
  }
  await moveReplica(show, stage, broker, 0);
  await cluster.waitUntilHealthy();
  await stage.verify();
}
