import { basename } from 'node:path';
import { describeRange, describeRanges } from '@odradek/storage';
import { formatIds, stateOf, until } from '../observe.ts';
import type { Show } from '../show.ts';
import { PROBE_TOPIC, startStage } from '../stage.ts';

const RECORD_COUNT = 10;
const HARMED_OFFSET = 4;

export async function play(show: Show): Promise<void> {
  show.say("A bit flips on a leader's disk, under acks=all writes.", '');
  const overrides = { 'log.scrub.interval.ms': 1000 };
  const { cluster, stage } = await startStage(show, { overrides, probePartitions: 1 });
  const values = Array.from({ length: RECORD_COUNT }, (_, offset) => `record ${offset}`);
  for (const value of values) await stage.client.produce(PROBE_TOPIC, 0, [{ value: Buffer.from(value) }]);
  const victim = await cluster.leader(PROBE_TOPIC, 0);
  show.say(`Broker ${victim.id} leads ${PROBE_TOPIC}-0, which holds ${RECORD_COUNT} records.`);

  const harm = await victim.corruptLog({ topic: PROBE_TOPIC, partition: 0, offset: HARMED_OFFSET });
  show.say(`Flipped a bit in its ${basename(harm.file)}, at offsets ${describeRange(harm)}. Nobody is told.`);
  const { ranges } = await until('a repair', async () => (await stateOf(victim)).recentRepairs[0]);
  show.claim(
    ranges.some(({ startOffset, endOffset }) => startOffset <= HARMED_OFFSET && HARMED_OFFSET < endOffset),
    `Its scrub finds the damage, and it copies offsets ${describeRanges(ranges)} from another replica.`,
  );
  await cluster.waitUntilHealthy();
  const { isr = [] } = (await stateOf(victim)).replicas.find(({ topic }) => topic === PROBE_TOPIC) ?? {};
  show.claim(isr.includes(victim.id), `It is in sync, with no operator: the ISR is ${formatIds(isr)}.`);

  const others = cluster.brokers.filter(({ id }) => id !== victim.id);
  for (const other of others) await other.stop();
  show.say(`Stopped brokers ${others.map(({ id }) => id).join(' and ')}, so only the repaired copy is left.`);
  const { records } = await stage.client.fetch(PROBE_TOPIC, 0, 0);
  show.claim(
    records.map(({ value }) => String(value)).join() === values.join(),
    `Broker ${victim.id} serves ${records.length} records, each as it was written.`,
  );
  await Promise.all(others.map((other) => other.start()));
  show.say('Started both again.', '');
  await stage.verify();
}
