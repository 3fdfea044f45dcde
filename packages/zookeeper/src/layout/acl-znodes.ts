// Kafka's layout: /kafka-acl/TYPE/NAME for literal patterns, and /kafka-acl-extended/prefixed/TYPE/NAME.
import type { AclEntry, ResourcePattern } from '@odradek/metadata';
import { ACL_OPERATIONS, PERMISSION_TYPES } from '@odradek/protocol';
import { isFields, parseFields } from './json.ts';

const ROOTS = { Literal: '/kafka-acl', Prefixed: '/kafka-acl-extended/prefixed' } as const;
const FORMAT_VERSION = 1;

/** The parent of the znodes of all such patterns. */
export function aclParentPath({ resourceType, patternType }: Omit<ResourcePattern, 'resourceName'>): string {
  return `${ROOTS[patternType]}/${resourceType}`;
}

export function aclPath(pattern: ResourcePattern): string {
  return `${aclParentPath(pattern)}/${aclZnodeName(pattern.resourceName)}`;
}

/** A group may have any name, so all that could leave the path or that ZooKeeper refuses is percent-encoded. */
function aclZnodeName(resourceName: string): string {
  if (/^\.\.?$/.test(resourceName)) return resourceName.replaceAll('.', '%2E');
  return resourceName.replace(/[^ -~]+|[%/]/g, (text) => encodeURIComponent(text));
}

/** Undefined for a znode that no controller named. */
export function decodeAclResourceName(znodeName: string): string | undefined {
  try {
    const resourceName = decodeURIComponent(znodeName);
    return aclZnodeName(resourceName) === znodeName ? resourceName : undefined;
  } catch {
    return undefined;
  }
}

export function encodeAcls(entries: readonly AclEntry[]): string {
  const acls = entries.map(({ principal, permissionType, operation, host }) => ({
    principal,
    permissionType,
    operation,
    host,
  }));
  return JSON.stringify({ version: FORMAT_VERSION, acls });
}

/** Undefined unless every entry can be read, since the one that cannot may be a Deny. */
export function decodeAcls(data: Buffer): AclEntry[] | undefined {
  const { version, acls } = parseFields(data);
  if (version !== FORMAT_VERSION || !Array.isArray(acls)) return undefined;
  const entries = acls.map(decodeEntry);
  return entries.every((entry) => entry !== undefined) ? entries : undefined;
}

function decodeEntry(fields: unknown): AclEntry | undefined {
  if (!isFields(fields)) return undefined;
  const { principal, host } = fields;
  const operation = ACL_OPERATIONS.find((name) => name === fields.operation);
  const permissionType = PERMISSION_TYPES.find((name) => name === fields.permissionType);
  if (typeof principal !== 'string' || typeof host !== 'string' || !operation || !permissionType)
    return undefined;
  return { principal, host, operation, permissionType };
}
