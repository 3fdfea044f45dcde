import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker } from '@odradek/cluster';
import { type Random, randomBelow } from '@odradek/platform';
import type { ReplicationDescription } from '@odradek/replication';
import { Violation } from '@odradek/simulator';
import { CHECKED_TOPICS, TRANSACTIONAL_TOPIC } from './history.ts';

/** The scrub has the ballast to read too. */
const REPAIR_MS = 120_000;
/** The cleaner may rewrite a compacted segment before a flip in it is met, and then no repair could be awaited. */
const UNCOMPACTED_TOPICS = ['ledger', TRANSACTIONAL_TOPIC];

export interface Damage {
  readonly name: string;
  readonly harm: () => Promise<unknown>;
  /** By its end the broker knows of the damage, so the wait for health that follows is a wait for the repair. */
  readonly remedy: () => Promise<void>;
}

async function stateOf({ httpAddress }: Broker): Promise<ReplicationDescription> {
  return (await (await fetch(`http://${httpAddress}/state`)).json()) as ReplicationDescription;
}

/** Ways to harm one committed record on this broker. None before there is one. */
export async function planDamage(broker: Broker, random: Random): Promise<Damage[]> {
  const candidates = (await stateOf(broker)).replicas.filter(
    ({ topic, highWatermark }) =>
      highWatermark > 0 && [...CHECKED_TOPICS, TRANSACTIONAL_TOPIC].includes(topic),
  );
  const replica = candidates[randomBelow(random, Math.max(candidates.length, 1))];
  if (!replica) return [];
  const { topic, partition, highWatermark } = replica;
  // From the older half, since the end of a log may hold markers alone.
  const target = { topic, partition, offset: randomBelow(random, Math.ceil(highWatermark / 2)) };
  const place = `${topic}-${partition} on broker ${broker.id}`;

  const whileStopped = (name: string, harm: 'cut-segment' | 'delete-segment'): Damage => ({
    name: `${name} of ${place}`,
    harm: () => broker.stop().then(() => broker.corruptLog({ ...target, harm })),
    remedy: () => broker.start(),
  });
  const sinceMs = Date.now();
  const flip: Damage = {
    name: `a flipped bit in ${place}, while it runs`,
    harm: () => broker.corruptLog(target),
    async remedy() {
      for (const deadlineMs = performance.now() + REPAIR_MS; performance.now() < deadlineMs;) {
        await sleep(100);
        const [latest] = (await stateOf(broker)).recentRepairs;
        if (latest?.topic === topic && latest.partition === partition && latest.finishedAtMs >= sinceMs)
          return;
      }
      throw new Violation(`The flipped bit in ${place} was never repaired`);
    },
  };
  return [
    whileStopped('a cut segment', 'cut-segment'),
    whileStopped('a lost segment', 'delete-segment'),
    ...(UNCOMPACTED_TOPICS.includes(topic) ? [flip] : []),
  ];
}
