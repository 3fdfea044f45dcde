import { posix } from 'node:path';
import { createNodeThreadPlatform, formatAddress, printableLines, UserError } from '@odradek/platform';
import {
  createNodeZooKeeperConnector,
  isValidPath,
  parseConnectString,
  ZooKeeperClient,
  ZooKeeperError,
} from '@odradek/zookeeper';
import { defaultAddresses } from '../common/local-cluster.ts';
import { bytesToJson, report, write } from '../common/output.ts';
import { UsageError } from '../common/usage.ts';
import type { ZkOptions } from './command.ts';

const TIMEOUT_MS = 5000;

export async function run(action: 'ls' | 'get', typedPath: string, options: ZkOptions): Promise<void> {
  const path = typedPath.replace(/(?<=.)\/$/, '');
  if (!isValidPath(path)) throw new UsageError(`"${typedPath}" is not a znode path, such as /brokers/ids`);
  // The client would create a missing chroot, and these commands must change nothing.
  const { servers, chroot } = parseConnectString(
    options.zookeeper ?? (await defaultAddresses('--zookeeper')).zookeeper,
  );
  const zookeeper = await ZooKeeperClient.connect(
    createNodeThreadPlatform({ level: 'silent', fields: {} }),
    createNodeZooKeeperConnector(),
    {
      connectString: servers.map(formatAddress).join(','),
      sessionTimeoutMs: TIMEOUT_MS,
      connectionTimeoutMs: TIMEOUT_MS,
    },
  );
  const fullPath = chroot && path === '/' ? chroot : chroot + path;
  try {
    if (action === 'get') await printData(zookeeper, fullPath, options);
    else await printChildren(zookeeper, fullPath, path, options);
  } catch (error) {
    throw error instanceof ZooKeeperError ? new UserError(error.message, { cause: error }) : error;
  } finally {
    await zookeeper.close();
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
    const below = (await listChildren(zookeeper, posix.join(path, name), true)) ?? [];
    return [name, ...below.map((descendant) => `${name}/${descendant}`)];
  });
  return (await Promise.all(subtrees)).flat();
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
