import { join } from 'node:path';
import { nodeDisk, replaceFile, UserError } from '@odradek/platform';
import type { ManagedKind } from './host/host-protocol.ts';

const FILE = 'zookeeper.json';
const VERSION = 1;
const MANAGED_KINDS: readonly unknown[] = ['embedded', 'local', 'docker'] satisfies ManagedKind[];

export type ZooKeeperChoice =
  { readonly kind: ManagedKind } | { readonly kind: 'external'; readonly connectString: string };

export function isManagedKind(kind: unknown): kind is ManagedKind {
  return MANAGED_KINDS.includes(kind);
}

function parseFields(text: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}

/** Which ZooKeeper holds the metadata for the logs in this data directory, if any does yet. */
export function recallChoice(dataDirectory: string): ZooKeeperChoice | undefined {
  const path = join(dataDirectory, FILE);
  const bytes = nodeDisk.readFile(path);
  if (!bytes) return undefined;
  const { version, kind, connectString } = parseFields(bytes.toString());
  if (typeof version === 'number' && version > VERSION) {
    throw new UserError(`${path} has format ${version}, and this Odradek reads up to ${VERSION}: upgrade it`);
  }
  if (isManagedKind(kind)) return { kind };
  if (kind === 'external' && typeof connectString === 'string') return { kind, connectString };
  throw new UserError(`${path} is damaged. Remove it, and name the kind of ZooKeeper that was used before.`);
}

export async function rememberChoice(dataDirectory: string, choice: ZooKeeperChoice): Promise<void> {
  const path = join(dataDirectory, FILE);
  nodeDisk.makeDirectory(dataDirectory);
  await replaceFile(nodeDisk, path, `${JSON.stringify({ version: VERSION, ...choice })}\n`);
}
