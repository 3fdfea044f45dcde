// The configs of users, client ids, addresses and groups, between the image and their znodes. They may hold
// credentials, and are never logged.
import { ENTITY_TYPES, type EntityImage, partsOfPath } from '@odradek/metadata';
import {
  decodeConfig,
  encodeConfig,
  entityZnode,
  type Operation,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { Complaints } from './complaints.ts';
import { MAX_CONFIG_BYTES, type MetadataStore, removeIfThere } from './metadata-store.ts';

/** Replaces an entity's config. An empty one removes the entity. */
export function storeEntity(store: MetadataStore, entity: EntityImage): void {
  const znode = { path: entityZnode(entity.path), data: encodeConfig(entity.config) };
  // A refusal sends the whole multi again, so the likelier one comes first.
  const isKnown = store.decided.entityConfigs().has(entity.path);
  const writes: Operation[] = [{ type: isKnown ? 'setData' : 'create', ...znode }];
  // It is emptied first, since a znode with children cannot be removed.
  if (Object.keys(entity.config).length === 0)
    writes.push(...emptiedPaths(store, entity.path).map((path) => removeIfThere(entityZnode(path))));
  store.write(writes, { entities: [entity] });
}

/** The entity's own, and for a user's client id, the parents that were there for it alone. */
function emptiedPaths({ decided }: MetadataStore, path: string): string[] {
  const user = /^(users\/[^/]+)\/clients\//.exec(path)?.[1];
  if (user === undefined) return [path];
  const clients = `${user}/clients`;
  for (const other of decided.entityConfigs().keys())
    if (other !== path && other.startsWith(`${clients}/`)) return [path];
  return decided.entityConfigs().has(user) ? [path, clients] : [path, clients, user];
}

export async function loadEntities(zookeeper: ZooKeeperClient, logger: Complaints): Promise<EntityImage[]> {
  const loadFolder = async (folder: string): Promise<EntityImage[]> => {
    const names = (await zookeeper.getChildren(entityZnode(folder))) ?? [];
    const paths = names.map((name) => `${folder}/${name}`).filter(partsOfPath);
    const loaded = paths
      .sort()
      .map(async (path) => [
        (await loadEntity(zookeeper, path, logger)) ?? [],
        folder === 'users' ? await loadFolder(`${path}/clients`) : [],
      ]);
    return (await Promise.all(loaded)).flat(2);
  };
  return (await Promise.all(ENTITY_TYPES.map(loadFolder))).flat();
}

/** Undefined if the znode is malformed. */
export async function loadEntity(
  zookeeper: ZooKeeperClient,
  path: string,
  logger: Complaints,
): Promise<EntityImage | undefined> {
  const data = (await zookeeper.getData(entityZnode(path)))?.data;
  if (!data?.length) return { path, config: {} };
  const config = data.length <= MAX_CONFIG_BYTES ? decodeConfig(data) : undefined;
  if (!config) logger.warn(`Ignoring the malformed config in ${entityZnode(path)}`);
  return config && { path, config };
}
