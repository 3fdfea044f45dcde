// With --zookeeper, init containers make SCRAM users before any broker runs, or while nobody can log in to one.
import { encodeScramCredential, entityPath, userNameProblem } from '@odradek/metadata';
import { nodeClock, nodeRandom, sleep } from '@odradek/platform';
import { saltPassword, scramCredential, scramSalt } from '@odradek/protocol';
import {
  decodeConfig,
  encodeConfig,
  encodeEntityChange,
  entityZnode,
  hasErrorCode,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { UsageError } from '../commands/admin/common/usage.ts';
import type { CredentialChanges } from './credentials.ts';
import { waitForZooKeeper } from './zookeeper.ts';

const CONTROLLER_PATIENCE_MS = 5000;
const POLL_MS = 20;

/** False if the znodes' ACLs forbid it, so that only a broker can make the change. */
export async function storeCredentials(
  connectString: string,
  { user, secrets }: CredentialChanges,
  waitMs: number,
): Promise<boolean> {
  const problem = userNameProblem(user);
  if (problem) throw new UsageError(problem);
  const entries = new Map<string, string | null>();
  for (const [mechanism, secret] of secrets) {
    const salt = scramSalt((length) => nodeRandom.bytes(length));
    const salted = secret && {
      salt,
      iterations: secret.iterations,
      saltedPassword: await saltPassword(mechanism, secret.password, salt, secret.iterations),
    };
    entries.set(mechanism, salted && encodeScramCredential(scramCredential(mechanism, salted)));
  }
  return waitForZooKeeper(connectString, waitMs, async (zookeeper, chroot) => {
    try {
      await alterUser(zookeeper, chroot, entityPath('users', user), entries);
      return true;
    } catch (error) {
      if (hasErrorCode(error, 'NO_AUTH')) return false;
      throw error;
    }
  });
}

/** Fails, to be tried again, if somebody else changes the user meanwhile. */
async function alterUser(
  zookeeper: ZooKeeperClient,
  chroot: string,
  entity: string,
  entries: ReadonlyMap<string, string | null>,
): Promise<void> {
  for (const folder of [entityZnode('users'), ZnodePath.configChanges])
    await zookeeper.ensurePath(chroot + folder);
  const path = chroot + entityZnode(entity);
  const znode = await zookeeper.getData(path);
  const merged = new Map([...Object.entries((znode && decodeConfig(znode.data)) ?? {}), ...entries]);
  const data = encodeConfig(
    Object.fromEntries([...merged].filter((entry): entry is [string, string] => entry[1] !== null)),
  );
  const [, notification] = await zookeeper.multi([
    znode ? { type: 'setData', path, data, version: znode.stat.version } : { type: 'create', path, data },
    {
      type: 'create',
      path: chroot + ZnodePath.configChange('config_change_'),
      data: encodeEntityChange(entity),
      sequential: true,
    },
  ]);
  if (!notification || !(await zookeeper.exists(chroot + ZnodePath.controller))) return;
  // The next line of a script may log in. A controller removes the notification as it tells the brokers.
  const deadlineMs = nodeClock.monotonicMs() + CONTROLLER_PATIENCE_MS;
  while ((await zookeeper.exists(notification.path)) && nodeClock.monotonicMs() < deadlineMs)
    await sleep(nodeClock, POLL_MS);
}
