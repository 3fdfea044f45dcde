import { isDeepStrictEqual } from 'node:util';
import { throwIfError } from '@odradek/client';
import type { Broker } from '@odradek/cluster';
import { AlterPartitionReassignmentsApi, MetadataApi } from '@odradek/protocol';
import { ADMIN_TIMEOUT_MS, partitionsOf, sendToController, topicsOf } from '../../admin/common/cluster.ts';
import { table } from '../../admin/common/output.ts';
import { formatIds, stateOf, until } from '../observe.ts';
import type { Show } from '../show.ts';
import { type Stage, startStage } from '../stage.ts';

const PARTITIONS = 12;
const MOVED_PARTITIONS = [0, 1, 2];

async function describeBrokers(brokers: readonly Broker[], topic: string): Promise<string[]> {
  const rows = await Promise.all(
    brokers.map(async (broker) => {
      const { metadataCache, replicas } = await stateOf(broker);
      return { id: broker.id, metadataCache, replicas: replicas.filter((it) => it.topic === topic) };
    }),
  );
  return table(rows, {
    BROKER: ({ id }) => id,
    'CACHE VERSION': ({ metadataCache }) => metadataCache.version,
    'KNOWS BROKERS': ({ metadataCache }) => formatIds(metadataCache.brokers.map(({ id }) => id)),
    REPLICAS: ({ replicas }) => replicas.length,
    LEADS: ({ replicas }) => replicas.filter(({ role }) => role === 'leader').length,
  }).map((line) => `  ${line}`);
}

/** Puts the newcomer in the place of each moved partition's first replica. */
async function moveTo({ client, topic }: Stage, newcomerId: number): Promise<void> {
  const moved = async () =>
    (await partitionsOf(client, [topic])).filter(({ partition }) => MOVED_PARTITIONS.includes(partition));
  const partitions = (await moved()).map(({ partition, replicas }) => ({
    partitionIndex: partition,
    replicas: [newcomerId, ...replicas.slice(1)],
  }));
  const response = await sendToController(client, AlterPartitionReassignmentsApi, {
    timeoutMs: ADMIN_TIMEOUT_MS,
    topics: [{ name: topic, partitions }],
  });
  for (const outcome of [response, ...response.responses.flatMap((it) => it.partitions)])
    throwIfError(outcome, 'The reassignment');
  await until('the reassignment', async () =>
    (await moved()).every(({ replicas }) => replicas.length === 3 && replicas.includes(newcomerId)),
  );
}

export async function play(show: Show): Promise<void> {
  show.say(`A fourth broker joins, while ${PARTITIONS} partitions take writes.`, '');
  const { cluster, stage } = await startStage(show, { partitions: PARTITIONS });
  const brokers = () => describeBrokers(cluster.brokers, stage.topic);
  const topicsAt = async (broker: Broker) =>
    topicsOf(await (await stage.connectTo(broker)).send(MetadataApi, { topics: null }));
  show.say(...(await brokers()), '');

  const newcomer = await cluster.addBroker();
  await cluster.waitUntilHealthy();
  show.say(`Started broker ${newcomer.id}: /brokers/ids is ${formatIds(await stage.brokerIds())}.`);
  show.say(...(await brokers()));
  show.claim(
    isDeepStrictEqual(await topicsAt(newcomer), await topicsAt(await cluster.controller())),
    'It describes every partition to clients just as the controller does.',
  );
  show.claim((await stateOf(newcomer)).replicas.length === 0, 'It holds no replica: none moves by itself.');

  await moveTo(stage, newcomer.id);
  await cluster.waitUntilHealthy();
  show.say('', `Reassigned partitions ${formatIds(MOVED_PARTITIONS)} to it.`, ...(await brokers()));
  const { replicas } = await stateOf(newcomer);
  const led = replicas.filter(({ role, isr }) => role === 'leader' && isr.includes(newcomer.id));
  show.claim(
    led.length === MOVED_PARTITIONS.length,
    `It has caught up with ${led.length} partitions, and leads them.`,
  );
  await stage.verify();
}
