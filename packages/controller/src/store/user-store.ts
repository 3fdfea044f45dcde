// Users, between the image and their znodes. Their configs hold credentials, and are never logged.
import type { UserImage } from '@odradek/metadata';
import {
  decodeConfig,
  decodeUserName,
  encodeConfig,
  userPath,
  USERS_PATH,
  type ZooKeeperClient,
  type Operation,
} from '@odradek/zookeeper';
import type { Complaints } from './complaints.ts';
import { MAX_CONFIG_BYTES, type MetadataStore, removeIfThere } from './metadata-store.ts';

/** Replaces a user's config. An empty one removes the user. */
export function storeUser(store: MetadataStore, user: UserImage): void {
  const znode = { path: userPath(user.name), data: encodeConfig(user.config) };
  // A refusal sends the whole multi again, so the likelier one comes first.
  const isKnown = Object.keys(store.decided.userConfig(user.name)).length > 0;
  const writes: Operation[] = [{ type: isKnown ? 'setData' : 'create', ...znode }];
  // It is emptied first, since a znode with children, such as Kafka's quotas, cannot be removed.
  if (Object.keys(user.config).length === 0) writes.push(removeIfThere(znode.path));
  store.write(writes, { users: [user] });
}

export async function loadUsers(zookeeper: ZooKeeperClient, logger: Complaints): Promise<UserImage[]> {
  const znodeNames = (await zookeeper.getChildren(USERS_PATH)) ?? [];
  const names = znodeNames.sort().flatMap((znodeName) => decodeUserName(znodeName) ?? []);
  const users = await Promise.all(names.map((name) => loadUser(zookeeper, name, logger)));
  return users.filter((user) => user !== undefined);
}

/** Undefined if the znode is malformed. */
export async function loadUser(
  zookeeper: ZooKeeperClient,
  name: string,
  logger: Complaints,
): Promise<UserImage | undefined> {
  const data = (await zookeeper.getData(userPath(name)))?.data;
  if (!data?.length) return { name, config: {} };
  const config = data.length <= MAX_CONFIG_BYTES ? decodeConfig(data) : undefined;
  if (!config) logger.warn(`Ignoring the malformed config in ${userPath(name)}`);
  return config && { name, config };
}
