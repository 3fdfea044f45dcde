// Kafka's rules for what a set of ACLs allows.
import {
  type AclEntry,
  type ResourceAcls,
  type ResourcePattern,
  WILDCARD,
  WILDCARD_PRINCIPAL,
} from '@odradek/metadata';
import { type HostPattern, parseHostPattern } from '@odradek/platform';
import type { AclOperation } from '@odradek/protocol';
import type { Client } from './access.ts';

/** Only an Allow implies: to deny Read does not deny Describe. */
const IMPLIED_BY: Partial<Record<AclOperation, readonly AclOperation[]>> = {
  Describe: ['Read', 'Write', 'Delete', 'Alter'],
  DescribeConfigs: ['AlterConfigs'],
};

interface IndexedEntry extends AclEntry {
  readonly isForHost: HostPattern;
}

/** A pattern may have thousands of entries, of which a few concern any one client. */
const entriesByPrincipal = new WeakMap<ResourceAcls, Map<string, IndexedEntry[]>>();

/** Whether the patterns that cover one resource allow the operation. A Deny wins over any Allow. */
export function isAllowed(
  covering: readonly ResourceAcls[],
  client: Client,
  operation: AclOperation,
): boolean {
  let hasAllow = false;
  for (const resource of covering) {
    for (const entry of entriesFor(resource, client)) {
      if (entry.permissionType === 'Deny') {
        if (isAbout(entry, operation)) return false;
      } else
        hasAllow ||= isAbout(entry, operation) || IMPLIED_BY[operation]?.includes(entry.operation) === true;
    }
  }
  return hasAllow;
}

/**
 * Whether some name is allowed and not denied, by patterns of one resource type. `coveringOf` gives the patterns
 * that cover a name.
 */
export function isAllowedOnSome(
  candidates: readonly ResourceAcls[],
  coveringOf: (resourceName: string) => readonly ResourceAcls[],
  client: Client,
  operation: AclOperation,
): boolean {
  const has = (resource: ResourceAcls, permissionType: AclEntry['permissionType']): boolean =>
    entriesFor(resource, client).some(
      (entry) => entry.permissionType === permissionType && isAbout(entry, operation),
    );
  const isDenied = (allowed: ResourcePattern): boolean =>
    coveringOf(allowed.resourceName).some((other) => coversAllOf(other, allowed) && has(other, 'Deny'));
  return candidates.some((resource) => has(resource, 'Allow') && !isDenied(resource));
}

export function isDeniedOnAll(
  wildcard: ResourceAcls | undefined,
  client: Client,
  operation: AclOperation,
): boolean {
  const entries = wildcard ? entriesFor(wildcard, client) : [];
  return entries.some((entry) => entry.permissionType === 'Deny' && isAbout(entry, operation));
}

/** `other` is known to cover the name of `pattern`. */
function coversAllOf(other: ResourcePattern, pattern: ResourcePattern): boolean {
  if (isWildcard(other)) return true;
  return !isWildcard(pattern) && (other.patternType === 'Prefixed' || pattern.patternType === 'Literal');
}

function isWildcard({ patternType, resourceName }: ResourcePattern): boolean {
  return patternType === 'Literal' && resourceName === WILDCARD;
}

function isAbout(entry: AclEntry, operation: AclOperation): boolean {
  return entry.operation === operation || entry.operation === 'All';
}

function entriesFor(resource: ResourceAcls, { principal, clientHost }: Client): AclEntry[] {
  const index = entriesByPrincipal.get(resource) ?? indexEntries(resource);
  const entries = [...(index.get(principal) ?? []), ...(index.get(WILDCARD_PRINCIPAL) ?? [])];
  return entries.filter(({ isForHost }) => isForHost(clientHost));
}

function indexEntries(resource: ResourceAcls): Map<string, IndexedEntry[]> {
  const index = new Map<string, IndexedEntry[]>();
  for (const entry of resource.entries) {
    const entries = index.get(entry.principal) ?? [];
    entries.push({ ...entry, isForHost: hostPatternOf(entry) });
    index.set(entry.principal, entries);
  }
  entriesByPrincipal.set(resource, index);
  return index;
}

/** As in Kafka, a host name is never resolved, and so matches no client. */
function hostPatternOf({ host }: AclEntry): HostPattern {
  return parseHostPattern(host) ?? (() => host === WILDCARD);
}
