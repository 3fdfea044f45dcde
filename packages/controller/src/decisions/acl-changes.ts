import {
  type Acl,
  aclBytes,
  type AclEntry,
  type AclFilter,
  type AclTable,
  matchesEntry,
  patternKey,
  type ResourceAcls,
} from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { type Refusal, refuse } from './partition.ts';

/** One pattern's znode must fit in a multi. */
export const MAX_PATTERN_ACL_BYTES = 800_000;
/** Every broker holds them all, and a snapshot carries them all. */
export const MAX_CLUSTER_ACL_BYTES = 16_000_000;

export interface AclChanges<Result> {
  /** Each pattern that changes, once, with all that it then holds. */
  readonly changed: readonly ResourceAcls[];
  /** In the order of the request. */
  readonly results: Result[];
}

interface Draft {
  readonly resource: ResourceAcls & { readonly entries: AclEntry[] };
  readonly entryKeys: Set<string>;
  bytes: number;
}

const entryKey = ({ principal, host, operation, permissionType }: AclEntry): string =>
  JSON.stringify([principal, host, operation, permissionType]);

/** An ACL that exists already changes nothing, so a request can be repeated. */
export function addAcls(table: AclTable, acls: readonly Acl[]): AclChanges<Refusal | undefined> {
  const drafts = new Map<string, Draft>();
  const changed = new Set<ResourceAcls>();
  let clusterBytes = table.sizeBytes;
  const results = acls.map(({ resourceType, patternType, resourceName, ...entry }) => {
    const pattern = { resourceType, patternType, resourceName };
    const draft =
      drafts.get(patternKey(pattern)) ?? draftOf(table.get(pattern) ?? { ...pattern, entries: [] });
    drafts.set(patternKey(pattern), draft);
    if (draft.entryKeys.has(entryKey(entry))) return undefined;
    const bytes = aclBytes({ ...pattern, entries: [entry] });
    if (draft.bytes + bytes > MAX_PATTERN_ACL_BYTES)
      return tooMany('one resource pattern', MAX_PATTERN_ACL_BYTES);
    if (clusterBytes + bytes > MAX_CLUSTER_ACL_BYTES) return tooMany('a cluster', MAX_CLUSTER_ACL_BYTES);
    draft.resource.entries.push(entry);
    draft.entryKeys.add(entryKey(entry));
    draft.bytes += bytes;
    clusterBytes += bytes;
    changed.add(draft.resource);
    return undefined;
  });
  return { changed: [...changed], results };
}

export function removeAcls(table: AclTable, filters: readonly AclFilter[]): AclChanges<Acl[]> {
  /** By the pattern as it is in the table. */
  const changed = new Map<ResourceAcls, ResourceAcls>();
  const results = filters.map((filter) =>
    table.matching(filter).flatMap((stored) => {
      const current = changed.get(stored) ?? stored;
      const removed = current.entries.filter((entry) => matchesEntry(filter, entry));
      if (removed.length === 0) return [];
      const { entries, ...pattern } = current;
      changed.set(stored, { ...pattern, entries: entries.filter((entry) => !matchesEntry(filter, entry)) });
      return removed.map((entry) => ({ ...pattern, ...entry }));
    }),
  );
  return { changed: [...changed.values()], results };
}

function draftOf(resource: ResourceAcls): Draft {
  const entries = [...resource.entries];
  return {
    resource: { ...resource, entries },
    entryKeys: new Set(entries.map(entryKey)),
    bytes: aclBytes(resource),
  };
}

function tooMany(holder: string, maxBytes: number): Refusal {
  return refuse(ErrorCode.POLICY_VIOLATION, `The ACLs of ${holder} may take ${maxBytes} bytes.`);
}
