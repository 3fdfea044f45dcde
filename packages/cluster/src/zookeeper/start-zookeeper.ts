import { UserError } from '@odradek/platform';
import { findDockerHost } from './discovery/docker-engine.ts';
import { findInstallation } from './discovery/installation.ts';
import { whyNoTestcontainers } from './discovery/testcontainers.ts';
import { useExternal } from './external.ts';
import { type ManagedOptions, startManaged } from './managed.ts';
import type { ZooKeeperProvider } from './provider.ts';
import { isManagedKind, recallChoice, rememberChoice, type ZooKeeperChoice } from './remembered-kind.ts';

export interface ZooKeeperOptions extends ManagedOptions {
  /** `auto`, `docker`, `local`, `embedded`, or the connect string of a running ZooKeeper. */
  readonly kind: string;
}

/** Resolves once ZooKeeper serves. It ends with this process, however that ends. */
export async function startZooKeeper(options: ZooKeeperOptions): Promise<ZooKeeperProvider> {
  const { kind, dataDirectory } = options;
  const requested = parseChoice(kind);
  const remembered = recallChoice(dataDirectory);
  if (requested && remembered && requested.kind !== remembered.kind) {
    const name = remembered.kind === 'external' ? remembered.connectString : remembered.kind;
    throw new UserError(
      `The metadata for ${dataDirectory} is in the ${remembered.kind} ZooKeeper, which "${kind}" cannot read. ` +
        `Choose the ${name} ZooKeeper, or another data directory.`,
    );
  }

  const choice = requested ?? remembered;
  let provider: ZooKeeperProvider;
  if (!choice) provider = await startBestAvailable(options);
  else if (choice.kind === 'external') provider = await useExternal(choice.connectString);
  else provider = await startManaged(choice.kind, options);

  try {
    const { kind: taken, connectString } = provider;
    await rememberChoice(
      dataDirectory,
      taken === 'external' ? { kind: taken, connectString } : { kind: taken },
    );
  } catch (error) {
    await provider.close();
    throw error;
  }
  return provider;
}

/** Undefined for `auto`. */
function parseChoice(kind: string): ZooKeeperChoice | undefined {
  if (kind === 'auto') return undefined;
  if (isManagedKind(kind)) return { kind };
  if (kind.includes(':')) return { kind: 'external', connectString: kind };
  throw new UserError(`"${kind}" is not a kind of ZooKeeper: use auto, docker, local, embedded or HOST:PORT`);
}

/** Why this machine cannot run that kind, or undefined if it can. Takes no time to speak of. */
export async function whyUnavailable(kind: 'docker' | 'local'): Promise<string | undefined> {
  if (kind === 'docker') {
    return whyNoTestcontainers() ?? ((await findDockerHost()) ? undefined : 'no Docker engine answers');
  }
  const installation = findInstallation();
  return 'missing' in installation ? installation.missing : undefined;
}

async function startBestAvailable(options: ManagedOptions): Promise<ZooKeeperProvider> {
  const passedOver: string[] = [];
  for (const kind of ['docker', 'local'] as const) {
    try {
      const reason = await whyUnavailable(kind);
      if (reason === undefined) return { ...(await startManaged(kind, options)), passedOver };
      passedOver.push(reason);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      passedOver.push(error.message);
    }
  }
  return { ...(await startManaged('embedded', options)), passedOver };
}
