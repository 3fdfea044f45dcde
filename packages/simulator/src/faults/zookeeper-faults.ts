import type { SimulatedCluster } from '../simulated-cluster.ts';
import type { WriteFate } from '../world/zookeeper.ts';
import { type Faults, NO_REMEDY } from './fault.ts';

const FATES: readonly WriteFate[] = [
  'normal',
  'normal',
  'normal',
  'lose-reply',
  'lose-reply',
  'lose-request',
];

export function zooKeeperFaults(cluster: SimulatedCluster): Faults {
  const { zookeeper, trace } = cluster.world;
  return {
    'session expiry': ({ host }) => {
      zookeeper.expireSessionsOf(host);
      return NO_REMEDY;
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
