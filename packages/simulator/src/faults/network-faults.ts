import type { SimulatedCluster } from '../simulated-cluster.ts';
import { ZOOKEEPER_HOST } from '../world/zookeeper.ts';
import { allOf, type Faults, NO_REMEDY, type Remedy } from './fault.ts';

type Direction = readonly [from: string, to: string];

const MAX_DELAY_MS = 700;

export function bothWays(host: string, others: readonly string[]): Direction[] {
  return others.flatMap((other): Direction[] => [
    [host, other],
    [other, host],
  ]);
}

export function cut({ world }: SimulatedCluster, directions: readonly Direction[]): Remedy {
  const between = directions.filter(([from, to]) => from !== to);
  world.trace.record('nemesis', 'fault', `Cutting ${between.map((pair) => pair.join('>')).join(' ')}`);
  return allOf(between.map(([from, to]) => world.links.cut(from, to)));
}

export function networkFaults(cluster: SimulatedCluster): Faults {
  const { links, network, random } = cluster.world;
  const brokers = cluster.machines.map(({ host }) => host);
  const someLink = (host: string): Direction[] =>
    bothWays(host, [
      cluster.pick(
        [...brokers, ZOOKEEPER_HOST, 'producer-0', 'consumer-0'].filter((other) => other !== host),
      ),
    ]);
  return {
    'cut link': ({ host }) => cut(cluster, someLink(host)),
    'one-way cut': ({ host }) => cut(cluster, [cluster.pick(someLink(host))]),
    'isolation from the brokers': ({ host }) => cut(cluster, bothWays(host, brokers)),
    'isolation from ZooKeeper': ({ host }) => cut(cluster, bothWays(host, [ZOOKEEPER_HOST])),
    'isolation from all but clients': ({ host }) =>
      cut(cluster, bothWays(host, [...brokers, ZOOKEEPER_HOST])),
    'delayed link': ({ host }) => {
      const [from, to] = cluster.pick(someLink(host));
      links.delay(from, to, random.fraction() * MAX_DELAY_MS);
      return () => links.delay(from, to, 0);
    },
    'reset connections': ({ host }) => {
      for (const [from, to] of someLink(host)) network.resetConnections(from, to);
      return NO_REMEDY;
    },
  };
}
