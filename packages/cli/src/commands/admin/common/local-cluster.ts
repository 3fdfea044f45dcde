import { UserError } from '@odradek/platform';
import type { CommandConfig } from './command-config.ts';
import { UsageError } from './usage.ts';

interface Addresses {
  readonly bootstrapServers: readonly string[];
  readonly zookeeper: string;
  /** Of the super user of a secured cluster. */
  readonly commandConfig?: string | undefined;
}

/** Where to go when `flag` is not given: to a local cluster, or else to the customary ports. */
export async function defaultAddresses({ name }: { name?: string }, flag: string): Promise<Addresses> {
  const { describeAbsence, findMatches, isChosen } = await import('../../cluster/registry.ts');
  const [found, other] = await findMatches({ name });
  if (other) throw new UsageError(`several clusters are running: choose one with --name or ${flag}`);
  if (!found) {
    // Whatever listens on those ports is not the cluster that was asked for.
    if (isChosen({ name })) throw new UserError(describeAbsence({ name }));
    return { bootstrapServers: ['localhost:9092'], zookeeper: 'localhost:2181' };
  }
  const { bootstrapServers, zookeeper, security } = found.cluster;
  return { bootstrapServers, zookeeper: zookeeper.connectString, commandConfig: security.configFiles?.admin };
}

/** Most commands have none, and need not load what reads it. */
export async function loadCommandConfig(path: string | undefined): Promise<CommandConfig | undefined> {
  return path === undefined ? undefined : (await import('./command-config.ts')).readCommandConfig(path);
}
