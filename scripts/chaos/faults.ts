import { rm } from 'node:fs/promises';
import type { Broker, Cluster } from '@odradek/cluster';
import { type Random, randomBelow } from '@odradek/platform';
import { planDamage } from './damage.ts';

/** This broker is never restarted, so that a leak in it has the whole run to show. */
export const SURVIVOR_ID = 1;

type Remedy = () => Promise<unknown>;

export interface Fault {
  readonly name: string;
  /** A round has one fault of each scope at most, so that at most one broker loses data. */
  readonly scope: 'process' | 'link' | 'zookeeper';
  /** It outlasts every session. */
  readonly isLongOutage?: true;
  /** If it comes alone, the clients must get on all the while. */
  readonly sparesClients?: boolean;
  strike(): Promise<Remedy>;
}

export function pick<T>(random: Random, choices: readonly T[]): T {
  return choices[randomBelow(random, choices.length)] as T;
}

/** The faults that this round may draw on. */
export async function possibleFaults(cluster: Cluster, random: Random): Promise<Fault[]> {
  const mortals = cluster.brokers.filter(({ id }) => id !== SURVIVOR_ID);
  const mortal = pick(random, mortals);
  const victim = random.fraction() < 0.5 ? await cluster.controller() : pick(random, cluster.brokers);
  const other = pick(
    random,
    cluster.brokers.filter(({ id }) => id !== victim.id),
  );

  const fault = (
    scope: Fault['scope'],
    name: string,
    harm: () => Promise<unknown>,
    remedy: Remedy,
  ): Fault => ({
    scope,
    name,
    strike: () => harm().then(() => remedy),
  });
  const onProcess = fault.bind(undefined, 'process');
  const onLink = (name: string, harm: () => Promise<void>): Fault =>
    fault('link', name, harm, () => cluster.heal());
  const all = (act: (broker: Broker) => Promise<void>) => () => Promise.all(mortals.map(act));
  const wipe = async (): Promise<void> => {
    await mortal.kill();
    for (const directory of mortal.logDirectories) await rm(directory, { recursive: true });
  };
  const killZooKeeper = (name: string): Fault =>
    fault(
      'zookeeper',
      name,
      () => cluster.zookeeper.kill(),
      () => cluster.zookeeper.start(),
    );
  const cutOff = (brokers: readonly Broker[]): Fault => ({
    ...onLink(
      `long cut between ZooKeeper and brokers ${brokers.map(({ id }) => id).join(', ')}`,
      async () => {
        for (const broker of brokers) await cluster.cut(broker, 'zookeeper');
      },
    ),
    isLongOutage: true,
    // A broker that alone keeps ZooKeeper takes over, and is too few for min.insync.replicas.
    sparesClients: brokers.length !== cluster.brokers.length - 1,
  });
  const damage = await planDamage(mortal, random);
  return [
    ...damage.map(({ name, harm, remedy }) => onProcess(name, harm, remedy)),
    onProcess(
      `kill -9 of broker ${mortal.id}`,
      () => mortal.kill(),
      () => mortal.start(),
    ),
    onProcess(
      'kill -9 of two brokers',
      all((broker) => broker.kill()),
      all((broker) => broker.start()),
    ),
    onProcess(`kill -9 and a wiped disk on broker ${mortal.id}`, wipe, () => mortal.start()),
    onProcess(
      `controlled shutdown of broker ${mortal.id}`,
      () => mortal.stop(),
      () => mortal.start(),
    ),
    onProcess(
      `pause of broker ${victim.id}`,
      () => victim.pause(),
      () => victim.resume(),
    ),
    onProcess(
      `hung main thread on broker ${victim.id}`,
      () => victim.hang(),
      () => victim.resume(),
    ),
    onLink(`cut between brokers ${victim.id} and ${other.id}`, () => cluster.cut(victim, other)),
    onLink(`one-way cut from broker ${victim.id} to ${other.id}`, () =>
      cluster.cut(victim, other, { oneWay: true }),
    ),
    onLink(`cut between broker ${victim.id} and the others`, () => cluster.cut(victim, 'brokers')),
    onLink(`cut between broker ${victim.id} and ZooKeeper`, () => cluster.cut(victim, 'zookeeper')),
    onLink(`answers of broker ${victim.id} to clients held back`, () =>
      cluster.cut(victim, 'clients', { oneWay: true }),
    ),
    onLink(`latency between broker ${victim.id} and the others`, () =>
      cluster.addLatency(victim, 'brokers', 100),
    ),
    killZooKeeper('kill -9 of ZooKeeper'),
    { ...killZooKeeper('long outage of ZooKeeper'), isLongOutage: true, sparesClients: true },
    cutOff(pick(random, [cluster.brokers, [victim], [victim, other]])),
  ];
}
