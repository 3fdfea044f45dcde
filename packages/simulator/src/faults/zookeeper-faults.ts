import { SESSION_TIMEOUT_MS, type SimulatedCluster } from '../simulated-cluster.ts';
import { type WriteFate, ZOOKEEPER_HOST } from '../world/zookeeper.ts';
import { type Faults, lasting, NO_REMEDY, type Remedy } from './fault.ts';
import { bothWays, cut } from './network-faults.ts';

const UNAWARE_MS = 400;
/** Every session is over by then, and the leases that stand in for them have been renewed a few times. */
const LONG_OUTAGE_MS = 1.8 * SESSION_TIMEOUT_MS;
const FATES: readonly WriteFate[] = [
  'normal',
  'normal',
  'normal',
  'lose-reply',
  'lose-reply',
  'lose-request',
];

export function zooKeeperFaults(cluster: SimulatedCluster): Faults {
  const { zookeeper, links, trace, random } = cluster.world;
  const hosts = cluster.machines.map(({ host }) => host);
  const someWith = (victim: string): string[] =>
    hosts.filter((host) => host === victim || random.fraction() < 0.5);
  const cutOff = (side: readonly string[], others: readonly string[] = []): Remedy => {
    const directions = side.flatMap((host) => bothWays(host, [ZOOKEEPER_HOST, ...others]));
    return lasting(LONG_OUTAGE_MS, cut(cluster, directions));
  };
  const stop = (): Remedy => {
    zookeeper.stop();
    return () => zookeeper.start();
  };
  return {
    'session expiry': ({ host }) => {
      zookeeper.expireSessionsOf(host);
      return NO_REMEDY;
    },
    'controller deposed behind its back': () => {
      const { controller } = cluster;
      if (!controller || !zookeeper.isRunning) return undefined;
      links.delay(ZOOKEEPER_HOST, controller.host, UNAWARE_MS);
      zookeeper.writeByHand({ type: 'remove', path: '/controller' });
      return () => links.delay(ZOOKEEPER_HOST, controller.host, 0);
    },
    'ZooKeeper restart': stop,
    'long outage of ZooKeeper': () => lasting(LONG_OUTAGE_MS, stop()),
    'every broker cut off from ZooKeeper': () => cutOff(hosts),
    'some brokers cut off from ZooKeeper': ({ host }) => cutOff(someWith(host)),
    'some brokers cut off from ZooKeeper and the rest': ({ host }) => {
      const side = someWith(host);
      return cutOff(
        side,
        hosts.filter((other) => !side.includes(other)),
      );
    },
    'ZooKeeper follower cut off from its leader': ({ host }) =>
      lasting(LONG_OUTAGE_MS, zookeeper.strand(host)),
    'lost ZooKeeper replies': () => {
      zookeeper.fateOfWrite = (host) => {
        const fate = cluster.pick(FATES);
        if (fate !== 'normal') trace.record('nemesis', 'fault', `A write by ${host} meets its fate: ${fate}`);
        return fate;
      };
      return () => (zookeeper.fateOfWrite = () => 'normal');
    },
  };
}
