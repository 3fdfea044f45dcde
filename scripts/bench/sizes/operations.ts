// Each operation of the cluster's table, in an order in which each finds what it needs.
import type { InputOf, OperationName } from '@odradek/cluster';
import { commitOn, type Filled, randomName, randomNames } from './fill.ts';

export type Perform = <Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  variant?: string,
) => Promise<void>;

/** Topics and groups that are there to be deleted. */
export async function fillScope({
  cluster,
  client,
  size,
}: Filled): Promise<{ prefix: string; groups: string[] }> {
  const scope = await cluster.scope();
  const groups = await Promise.all(
    randomNames('scoped', size.scopedTopics).map(async (name) => {
      const topic = await scope.createTopic({ name, partitions: 5 });
      await commitOn(client, topic, topic);
      return topic;
    }),
  );
  return { prefix: scope.prefix, groups };
}

export async function useData(filled: Filled, perform: Perform): Promise<void> {
  const { cluster, client, size, records } = filled;
  for (const name of ['describe', 'inspect', 'controller', 'waitUntilHealthy', 'clientSettings'] as const)
    await perform(name, {});
  await perform('leader', { topic: 'wide', partition: 1 });
  await perform('createTopic', { name: randomName('new'), partitions: 5 });
  await perform('produce', { topic: 'copies', records });
  await perform(
    'produce',
    { topic: 'wide', records: records.slice(0, 10 * size.widePartitions) },
    'wide topic',
  );
  await perform('records', { topic: 'orders' });
  await perform('records', { topic: 'wide' }, 'wide topic');
  await perform('records', { topic: 'wide', limit: 10 * size.widePartitions }, 'wide topic, with a limit');
  await perform('moveLeader', { topic: 'wide', partition: 0 });
  await perform('coordinator', { group: 'everything' });
  await perform('waitForGroup', { group: 'everything', members: size.members });
  await perform('rebalance', { group: 'everything' });

  await perform('inject', { api: 'Produce', topic: 'absent', action: 'hold' });
  await perform('injectError', { api: 'Produce', topic: 'absent', error: 'NOT_ENOUGH_REPLICAS' });
  const { id } = await cluster.inject({ api: 'Metadata', topic: 'copies', action: 'hold' });
  const held = client.metadata(['copies']);
  for (const name of ['waitForFault', 'fault', 'releaseFault', 'clearFaults'] as const)
    await perform(name, { id });
  await held;
  for (const name of ['faults', 'requests', 'report', 'configureTrace', 'scope'] as const)
    await perform(name, {});
  await perform('requests', { topic: 'wide', last: 20 }, 'the last 20 of a topic');
  await perform('closeScope', { prefix: (await fillScope(filled)).prefix });
}

export async function breakAndMend({ cluster }: Filled, perform: Perform): Promise<void> {
  await perform('cut', { from: 1, to: 2 });
  await perform('addLatency', { from: 1, to: 3, latencyMs: 1 });
  await perform('heal', {});
  const { id: broker } = await cluster.controller();
  for (const name of ['pause', 'resume', 'hang', 'resume', 'crashFetcherThread', 'kill'] as const)
    await perform(name, { broker });
  for (const name of ['failLogDirectory', 'repairLogDirectories', 'start'] as const)
    await perform(name, { broker });
  await perform('waitUntilHealthy', {}, 'after a restart');
  await perform('stop', { broker: (await cluster.controller()).id });
  await Promise.all(cluster.brokers.map((each) => each.start()));
  await cluster.waitUntilHealthy();
}

/** The cluster is not the same after these. */
export async function alter({ cluster }: Filled, perform: Perform): Promise<void> {
  await perform('addBroker', {});
  // Another partition each time.
  await perform('corruptLog', { broker: 1, topic: 'orders', partition: cluster.brokers.length % 5 });
  await perform('killZooKeeper', {});
  await perform('startZooKeeper', {});
}
