import type { AclOperation, PatternType, PermissionType, ResourceType } from '@odradek/protocol';

/** As a literal name it stands for every resource of a type, and as a host for every host. */
export const WILDCARD = '*';
export const WILDCARD_PRINCIPAL = 'User:*';

export interface ResourcePattern {
  readonly resourceType: ResourceType;
  readonly patternType: PatternType;
  readonly resourceName: string;
}

export interface AclEntry {
  readonly principal: string;
  readonly host: string;
  readonly operation: AclOperation;
  readonly permissionType: PermissionType;
}

export interface Acl extends ResourcePattern, AclEntry {}

/** All the entries of one pattern, as one znode holds them. */
export interface ResourceAcls extends ResourcePattern {
  readonly entries: readonly AclEntry[];
}

/** Null and 'Any' match everything. 'Match' finds every pattern that applies to the resource of that name. */
export interface AclFilter {
  readonly resourceType: ResourceType | 'Any';
  readonly patternType: PatternType | 'Any' | 'Match';
  readonly resourceName: string | null;
  readonly principal: string | null;
  readonly host: string | null;
  readonly operation: AclOperation | 'Any';
  readonly permissionType: PermissionType | 'Any';
}

export function patternKey({ resourceType, patternType, resourceName }: ResourcePattern): string {
  return `${resourceType}:${patternType}:${resourceName}`;
}

export function matchesEntry(filter: AclFilter, entry: AclEntry): boolean {
  return (
    (filter.principal === null || filter.principal === entry.principal) &&
    (filter.host === null || filter.host === entry.host) &&
    (filter.operation === 'Any' || filter.operation === entry.operation) &&
    (filter.permissionType === 'Any' || filter.permissionType === entry.permissionType)
  );
}

/** A type and a name, such as User:alice. */
export function isPrincipal(text: string): boolean {
  return text.indexOf(':') > 0;
}
