import type { EntityType } from '@odradek/metadata';

/** The protocol's names, in the order in which they make up an entity's path. */
export const QUOTA_ENTITY_TYPES: ReadonlyMap<string, EntityType> = new Map([
  ['user', 'users'],
  ['client-id', 'clients'],
  ['ip', 'ips'],
]);
