import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { UserError } from '@odradek/platform';
import type { SaslOptions } from '../api.ts';
import type { Login } from './client-settings.ts';
import { readIfThere, writeInOneStep } from './secret-files.ts';

const VERSION = 1;
/** The cluster's own super user, in SASL, in its certificate and in ZooKeeper. */
export const ADMIN = 'odradek';

export interface Passwords {
  readonly admin: string;
  readonly zookeeper: string;
  readonly users: readonly Login[];
  /** Users of earlier runs, whose SCRAM credentials ZooKeeper may still hold. */
  readonly removedUsers: readonly string[];
}

export const securityDirectoryIn = (dataDirectory: string): string => join(dataDirectory, 'security');
const pathIn = (dataDirectory: string): string => join(securityDirectoryIn(dataDirectory), 'passwords.json');
const generate = (): string => randomBytes(18).toString('hex');

/** Undefined if no secured cluster has run in this directory. */
export function readPasswords(dataDirectory: string): Passwords | undefined {
  const path = pathIn(dataDirectory);
  const text = readIfThere(path);
  if (text === undefined) return undefined;
  let stored: Partial<Passwords & { version: number }> = {};
  try {
    stored = { ...(JSON.parse(text) as object) };
  } catch {
    // The parser's message would quote a password.
  }
  const { version = VERSION, admin, zookeeper, users, removedUsers } = stored;
  if (version > VERSION) throw new UserError(`${path} was written by a newer Odradek: use that one.`);
  if (!admin || !zookeeper || !Array.isArray(users) || !Array.isArray(removedUsers)) {
    throw new UserError(`${path} is damaged. Restore it, or start again in an empty data directory.`);
  }
  return { admin, zookeeper, users, removedUsers };
}

export function writePasswords(dataDirectory: string, passwords: Passwords): void {
  writeInOneStep(pathIn(dataDirectory), JSON.stringify({ version: VERSION, ...passwords }, null, 2));
}

/** What was generated earlier is kept. A run without SASL leaves the users as they are. */
export function nextPasswords(earlier: Passwords | undefined, sasl: SaslOptions | undefined): Passwords {
  const kept = earlier ?? { admin: generate(), zookeeper: generate(), users: [], removedUsers: [] };
  if (!sasl) return kept;
  const { users: wanted = {} } = sasl;
  const users = Object.entries(wanted).map(([username, given]) => ({
    username,
    password: given ?? kept.users.find((user) => user.username === username)?.password ?? generate(),
  }));
  const known = [...kept.removedUsers, ...kept.users.map(({ username }) => username)];
  return { ...kept, users, removedUsers: known.filter((name) => !Object.hasOwn(wanted, name)) };
}
