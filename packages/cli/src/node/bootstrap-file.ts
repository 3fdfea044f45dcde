// No directory needs formatting. `kafka-storage format` only leaves what it was given for the node's first start.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { logDirectoriesOf } from '@odradek/broker';
import type { Config } from '@odradek/metadata';
import { formatJaasOptions, messageOf, nodeDisk, UserError } from '@odradek/platform';
import { findStoredBrokerId } from '@odradek/storage';

const USERS_KEY = 'sasl.scram.initial.users';

function locate(properties: Config): { directory: string; path: string } {
  const [directory] = logDirectoriesOf(properties);
  return { directory, path: join(directory, 'bootstrap.json') };
}

/** Changes nothing unless the node is new. `passwords` are by user name. */
export function formatNode(
  properties: Config,
  clusterId: string,
  passwords: ReadonlyMap<string, string>,
): { directory: string; isNew: boolean } {
  const { directory, path } = locate(properties);
  if (existsSync(path) || findStoredBrokerId(nodeDisk, logDirectoriesOf(properties)) !== undefined)
    return { directory, isNew: false };
  const users = formatJaasOptions(
    new Map(Array.from(passwords, ([name, password]) => [`user_${name}`, password])),
  );
  try {
    mkdirSync(directory, { recursive: true });
    writeFileSync(path, JSON.stringify({ clusterId, users }), { mode: 0o600 });
  } catch (error) {
    throw new UserError(`Cannot format ${directory}: ${messageOf(error)}`);
  }
  return { directory, isNew: true };
}

/** Calls `start` with what formatting left among the properties, and then removes that, since it may hold passwords. */
export async function startFormatted<T>(
  properties: Config,
  start: (properties: Config) => Promise<T>,
): Promise<T> {
  const { path } = locate(properties);
  if (!existsSync(path)) return start(properties);
  const { clusterId, users } = readBootstrapFile(path);
  const started = await start({
    'cluster.id': clusterId,
    ...properties,
    ...(users && { [USERS_KEY]: `${properties[USERS_KEY] ?? ''} ${users}` }),
  });
  rmSync(path, { force: true });
  return started;
}

function readBootstrapFile(path: string): { clusterId: string; users: string } {
  try {
    const { clusterId, users } = JSON.parse(readFileSync(path, 'utf8')) as Record<string, unknown>;
    assert(typeof clusterId === 'string' && typeof users === 'string');
    return { clusterId, users };
  } catch {
    // The parser's message may quote a password.
    throw new UserError(
      `Cannot read ${path}. Remove it, and run kafka-storage format again as the broker's user`,
    );
  }
}
