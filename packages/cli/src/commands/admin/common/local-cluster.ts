import { UsageError } from './usage.ts';

interface Addresses {
  readonly bootstrapServers: readonly string[];
  readonly zookeeper: string;
}

/** Where to go when `flag` is not given: to the cluster that `up` started, or else to the customary ports. */
export async function defaultAddresses(flag: string): Promise<Addresses> {
  const { listClusters } = await import('../../cluster/registry.ts');
  const clusters = (await listClusters()).map(({ cluster }) => cluster);
  const found = clusters.map(({ bootstrapServers, zookeeper }) => ({
    bootstrapServers,
    zookeeper: zookeeper.connectString,
  }));
  await Promise.all(clusters.map((cluster) => cluster.close()));
  if (found.length > 1) throw new UsageError(`several clusters are running: choose one with ${flag}`);
  return found[0] ?? { bootstrapServers: ['localhost:9092'], zookeeper: 'localhost:2181' };
}
