import type { CommandConfig } from './command-config.ts';
import { UsageError } from './usage.ts';

interface Addresses {
  readonly bootstrapServers: readonly string[];
  readonly zookeeper: string;
  /** Of the super user of a secured cluster. */
  readonly commandConfig?: string | undefined;
}

/** Where to go when `flag` is not given: to the cluster that `up` started, or else to the customary ports. */
export async function defaultAddresses(flag: string): Promise<Addresses> {
  const { listClusters } = await import('../../cluster/registry.ts');
  const clusters = (await listClusters()).map(({ cluster }) => cluster);
  const found = clusters.map(({ bootstrapServers, zookeeper, security }) => ({
    bootstrapServers,
    zookeeper: zookeeper.connectString,
    commandConfig: security.configFiles?.admin,
  }));
  await Promise.all(clusters.map((cluster) => cluster.close()));
  if (found.length > 1) throw new UsageError(`several clusters are running: choose one with ${flag}`);
  return found[0] ?? { bootstrapServers: ['localhost:9092'], zookeeper: 'localhost:2181' };
}

/** Most commands have none, and need not load what reads it. */
export async function loadCommandConfig(path: string | undefined): Promise<CommandConfig | undefined> {
  return path === undefined ? undefined : (await import('./command-config.ts')).readCommandConfig(path);
}
