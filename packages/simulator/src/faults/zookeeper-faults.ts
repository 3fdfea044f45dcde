import type { SimulatedCluster } from '../simulated-cluster.ts';
import { type WriteFate, ZOOKEEPER_HOST } from '../world/zookeeper.ts';
import { type Faults, NO_REMEDY } from './fault.ts';

const UNAWARE_MS = 400;
const FATES: readonly WriteFate[] = [
  'normal',
  'normal',
  'normal',
  'lose-reply',
  'lose-reply',
  'lose-request',
];

export function zooKeeperFaults(cluster: SimulatedCluster): Faults {
  const { zookeeper, links, trace } = cluster.world;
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
    'ZooKeeper restart': () => {
      zookeeper.stop();
      return () => zookeeper.start();
    },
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
