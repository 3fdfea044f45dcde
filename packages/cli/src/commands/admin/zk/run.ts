import { posix } from 'node:path';
import { formatAddress, printableLines, UserError } from '@odradek/platform';
import {
  type DigestCredentials,
  hasErrorCode,
  isValidPath,
  parseConnectString,
  readDigestCredentials,
  secureZnodes,
  unsecureZnodes,
  ZnodePath,
  type ZooKeeperClient,
  ZooKeeperError,
} from '@odradek/zookeeper';
import { defaultAddresses } from '../common/local-cluster.ts';
import { bytesToJson, plural, report, write } from '../common/output.ts';
import { UsageError } from '../common/usage.ts';
import { connectToZooKeeper } from '../common/zookeeper.ts';

export type ZkAction = 'ls' | 'get' | 'secure' | 'unsecure';

interface ZkOptions {
  readonly name?: string;
  readonly commandConfig?: string;
  readonly zookeeper?: string;
  readonly json?: true;
  readonly recursive?: true;
  readonly stat?: true;
}

export async function run(action: ZkAction, typedPath: string, options: ZkOptions): Promise<void> {
  const path = typedPath.replace(/(?<=.)\/$/, '');
  if (!isValidPath(path)) throw new UsageError(`"${typedPath}" is not a znode path, such as /brokers/ids`);
  const connectString = options.zookeeper ?? (await defaultAddresses(options, '--zookeeper')).zookeeper;
  const { servers, chroot } = parseConnectString(connectString);
  // Never a local cluster's own, unasked: they would show its secrets.
  const credentials = await readCredentials(options.commandConfig);
  const changesAcls = action === 'secure' || action === 'unsecure';
  if (changesAcls && !credentials) {
    throw new UsageError(
      '--command-config must give zookeeper.digest.username and zookeeper.digest.password',
    );
  }
  // Given the chroot, the client would create it.
  const zookeeper = await connectToZooKeeper(servers.map(formatAddress).join(','), credentials);
  const fullPath = chroot && path === '/' ? chroot : chroot + path;
  try {
    if (action === 'get') await printData(zookeeper, fullPath, options);
    else if (action === 'ls') await printChildren(zookeeper, fullPath, path, options);
    else if (await zookeeper.exists(chroot + ZnodePath.format))
      await changeAcls(action, await connectToZooKeeper(connectString, credentials), options);
    else throw new UserError(`ZooKeeper at ${connectString} holds no Odradek cluster. Is the chroot right?`);
  } catch (error) {
    if (!(error instanceof ZooKeeperError)) throw error;
    const advice = error.code === 'NO_AUTH' ? ". It takes the brokers' digest user, in --command-config" : '';
    throw new UserError(error.message + advice, { cause: error });
  } finally {
    await zookeeper.close();
  }
}

async function readCredentials(path: string | undefined): Promise<DigestCredentials | undefined> {
  if (path === undefined) return undefined;
  const properties = await (await import('../common/command-config.ts')).readProperties(path);
  return readDigestCredentials((key) => properties.get(key)?.trim());
}

/** Closes the client. */
async function changeAcls(
  action: 'secure' | 'unsecure',
  rooted: ZooKeeperClient,
  options: ZkOptions,
): Promise<void> {
  try {
    const znodes = await (action === 'secure' ? secureZnodes(rooted) : unsecureZnodes(rooted));
    await report(options, { znodes }, [
      `${action === 'secure' ? 'Secured' : 'Opened'} ${plural(znodes, 'znode')}.`,
    ]);
  } finally {
    await rooted.close();
  }
}

/** `shownPath` is `path` without the chroot. */
async function printChildren(
  zookeeper: ZooKeeperClient,
  path: string,
  shownPath: string,
  options: ZkOptions,
): Promise<void> {
  const names = await listChildren(zookeeper, path, options.recursive ?? false);
  if (!names) throw noSuchZnode(path);
  const lines = options.recursive ? names.map((name) => posix.join(shownPath, name)) : names;
  await report(options, lines, lines);
}

/** Relative to `path`, with numbers in their natural order. */
async function listChildren(
  zookeeper: ZooKeeperClient,
  path: string,
  recursive: boolean,
): Promise<string[] | undefined> {
  const names = (await zookeeper.getChildren(path))?.sort(new Intl.Collator('en', { numeric: true }).compare);
  if (!names || !recursive) return names;
  const subtrees = names.map(async (name) => {
    const below = (await listChildren(zookeeper, posix.join(path, name), true).catch(skipIfPrivate)) ?? [];
    return [name, ...below.map((descendant) => `${name}/${descendant}`)];
  });
  return (await Promise.all(subtrees)).flat();
}

function skipIfPrivate(error: unknown): undefined {
  if (!hasErrorCode(error, 'NO_AUTH')) throw error;
}

async function printData(zookeeper: ZooKeeperClient, path: string, options: ZkOptions): Promise<void> {
  const znode = await zookeeper.getData(path);
  if (!znode) throw noSuchZnode(path);
  if (options.json) return report(options, { data: bytesToJson(znode.data), stat: znode.stat }, []);
  const data = Buffer.concat([znode.data, Buffer.from('\n')]);
  await write(process.stdout.isTTY ? printableLines(data.toString()) : data);
  if (options.stat)
    await report(
      options,
      undefined,
      Object.entries(znode.stat).map(([key, value]) => `${key} = ${String(value)}`),
    );
}

function noSuchZnode(path: string): UserError {
  return new UserError(`Znode ${path} does not exist`);
}
