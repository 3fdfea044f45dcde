// Users, client ids, addresses and groups have configs without being created. As in Kafka, each is known by the path
// of its znode below /config, such as users/alice, users/<default>/clients/billing or ips/10.0.0.1.

export const ENTITY_TYPES = ['users', 'clients', 'ips', 'groups'] as const;
export type EntityType = (typeof ENTITY_TYPES)[number];

export interface EntityPart {
  readonly type: EntityType;
  /** Null for the default of its type. */
  readonly name: string | null;
}

const DEFAULT_NAME = '<default>';
const PATH = /^(?:(users)\/([^/]+)\/(clients)|(users|clients|ips|groups))\/([^/]+)$/;

/** Names are percent-encoded as in Kafka. So are "." and "..", which Kafka leaves for ZooKeeper to refuse. */
export function entityPath(type: EntityType, name: string | null): string {
  if (name === null) return `${type}/${DEFAULT_NAME}`;
  const marks = /^\.\.?$/.test(name) ? /\./g : /[!'()*~]/g;
  const escape = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  // A buffer replaces half a surrogate pair, which has no encoding.
  return `${type}/${encodeURIComponent(Buffer.from(name).toString()).replace(marks, escape)}`;
}

export function pathOfParts(parts: readonly EntityPart[]): string {
  return parts.map(({ type, name }) => entityPath(type, name)).join('/');
}

/** One part, or a user and then a client id. Undefined for a path that `pathOfParts` would not give. */
export function partsOfPath(path: string): EntityPart[] | undefined {
  const [, users, user, clients, type = clients, name] = PATH.exec(path) ?? [];
  if (!type || !name) return undefined;
  const partOf = (partType: string, text: string): EntityPart => ({
    type: partType as EntityType,
    name: text === DEFAULT_NAME ? null : decodeURIComponent(text),
  });
  try {
    const parts = [...(users && user ? [partOf(users, user)] : []), partOf(type, name)];
    return pathOfParts(parts) === path ? parts : undefined;
  } catch {
    return undefined;
  }
}
