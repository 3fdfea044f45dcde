import { UserError } from '@odradek/platform';

/** For ZooKeeper's digest scheme. A server takes any: a wrong password is merely somebody else's. */
export interface DigestCredentials {
  readonly username: string;
  readonly password: string;
}

/** From a broker's properties, or a tool's. */
export function readDigestCredentials(
  get: (key: 'zookeeper.digest.username' | 'zookeeper.digest.password') => string | undefined,
): DigestCredentials | undefined {
  const [username, password] = [get('zookeeper.digest.username'), get('zookeeper.digest.password')];
  if (!username && !password) return undefined;
  if (!username || !password) {
    throw new UserError('Set both zookeeper.digest.username and zookeeper.digest.password, or neither');
  }
  if (username.includes(':')) throw new UserError('zookeeper.digest.username cannot hold a colon');
  return { username, password };
}
