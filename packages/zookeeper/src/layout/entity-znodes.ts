// Kafka's layout: /config/users/NAME and the like each hold a config, with SCRAM credentials, quotas or a group's keys.
import { partsOfPath } from '@odradek/metadata';
import { parseFields } from './json.ts';

export function entityZnode(entityPath: string): string {
  return `/config/${entityPath}`;
}

export function encodeEntityChange(entityPath: string): string {
  return JSON.stringify({ version: 2, entity_path: entityPath });
}

/** The path of the entity that a notification in /config/changes is about, if any. */
export function decodeEntityChange(data: Buffer): string | undefined {
  const path = String(parseFields(data).entity_path);
  return partsOfPath(path) && path;
}
