// ACLs, between the image and their znodes.
import {
  type AclEntry,
  type AclTable,
  type ResourceAcls,
  type ResourcePattern,
  WILDCARD,
  WILDCARD_PRINCIPAL,
} from '@odradek/metadata';
import { PATTERN_TYPES, RESOURCE_TYPES } from '@odradek/protocol';
import {
  aclParentPath,
  aclPath,
  decodeAclResourceName,
  decodeAcls,
  encodeAcls,
  type ZooKeeperClient,
  type Operation,
} from '@odradek/zookeeper';
import type { Complaints } from './complaints.ts';
import { type MetadataStore, removeIfThere } from './metadata-store.ts';

const DENY_ALL: AclEntry = {
  principal: WILDCARD_PRINCIPAL,
  host: WILDCARD,
  operation: 'All',
  permissionType: 'Deny',
};

/** Replaces the entries of one pattern. */
export function storeAcls(store: MetadataStore, resource: ResourceAcls): void {
  store.write(writesFor(resource, store.decided.acls), { acls: [resource] });
}

function writesFor(resource: ResourceAcls, table: AclTable): Operation[] {
  const path = aclPath(resource);
  if (resource.entries.length === 0) return [removeIfThere(path)];
  return [{ type: table.get(resource) ? 'setData' : 'create', path, data: encodeAcls(resource.entries) }];
}

/** Whether they may stand for a znode that could not be read. */
export function isDenyAll(entries: readonly AclEntry[]): boolean {
  return encodeAcls(entries) === encodeAcls([DENY_ALL]);
}

export async function loadAcls(zookeeper: ZooKeeperClient, logger: Complaints): Promise<ResourceAcls[]> {
  const loadPattern = async (pattern: ResourcePattern): Promise<ResourceAcls[]> => {
    const znode = await zookeeper.getData(aclPath(pattern));
    const entries = znode ? decodeAcls(znode.data) : [];
    if (entries) return [{ ...pattern, entries }];
    // To pass over it could lift a Deny.
    logger.error(`The znode ${aclPath(pattern)} is unreadable, and counts as denying all to everyone`);
    return [{ ...pattern, entries: [DENY_ALL] }];
  };
  const kinds = RESOURCE_TYPES.flatMap((resourceType) =>
    PATTERN_TYPES.map((patternType) => ({ resourceType, patternType })),
  );
  const loaded = await Promise.all(
    kinds.map(async (kind) => {
      const znodeNames = (await zookeeper.getChildren(aclParentPath(kind))) ?? [];
      const patterns = znodeNames.sort().flatMap((znodeName) => {
        const resourceName = decodeAclResourceName(znodeName);
        if (resourceName !== undefined) return [{ ...kind, resourceName }];
        logger.warn(`Ignoring ${aclParentPath(kind)}/${znodeName}, which no controller wrote`);
        return [];
      });
      return Promise.all(patterns.map(loadPattern));
    }),
  );
  return loaded.flat(2);
}
