import { ListOffsetsTimestamp } from '@odradek/protocol';
import { formatIds, stateOf } from '../observe.ts';
import type { Show } from '../show.ts';
import { PROBE_TOPIC, startStage } from '../stage.ts';

export async function play(show: Show): Promise<void> {
  show.say('Two of three brokers die under acks=all writes, with min.insync.replicas=2.', '');
  const { cluster, stage } = await startStage(show);
  const survivor = await cluster.controller();
  const victims = cluster.brokers.filter(({ id }) => id !== survivor.id);
  const partition = await stage.probeLedBy(survivor.id);
  const connection = await stage.connectTo(survivor);

  const replica = async () =>
    (await stateOf(survivor)).replicas.find((it) => it.topic === PROBE_TOPIC && it.partition === partition);
  const tryWrite = async (event: string, expected: string): Promise<void> => {
    await cluster.waitUntilHealthy();
    show.say(
      `${event} The ISR of ${PROBE_TOPIC}-${partition} is ${formatIds((await replica())?.isr ?? [])}.`,
    );
    const outcome = await stage.writeOnce(connection, partition);
    show.claim(
      outcome === expected,
      `A write is ${outcome === 'NONE' ? 'acknowledged' : `refused: ${outcome}`}.`,
    );
  };

  await tryWrite('All three brokers run.', 'NONE');
  for (const [index, victim] of victims.entries()) {
    await victim.kill();
    await tryWrite(`Killed broker ${victim.id}.`, index === 0 ? 'NONE' : 'NOT_ENOUGH_REPLICAS');
  }
  const { records } = await stage.client.fetch(PROBE_TOPIC, partition, 0);
  show.claim(records.length === 2, `Reads go on: broker ${survivor.id} serves ${records.length} records.`);

  await Promise.all(victims.map((victim) => victim.start()));
  await tryWrite('Started both again.', 'NONE');
  const endOffset = await stage.client.listOffsets(PROBE_TOPIC, partition, ListOffsetsTimestamp.LATEST);
  show.claim(endOffset === 3, `The refused write left no trace: of 4 writes, the log holds ${endOffset}.`);
  show.say('');
  await stage.verify();
}
