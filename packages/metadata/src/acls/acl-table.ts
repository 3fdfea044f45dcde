import type { PatternType, ResourceType } from '@odradek/protocol';
import { type AclFilter, type ResourceAcls, type ResourcePattern, WILDCARD } from './acl.ts';

/** About what an ACL takes beside its names, in a znode, in a push and in memory. */
const ACL_OVERHEAD_BYTES = 100;

/** What the ACLs of one pattern count towards the limits. */
export function aclBytes({ resourceName, entries }: ResourceAcls): number {
  const sharedBytes = ACL_OVERHEAD_BYTES + jsonBytes(resourceName);
  return entries.reduce((sum, { principal, host }) => sum + sharedBytes + jsonBytes(principal + host), 0);
}

const jsonBytes = (text: string): number => Buffer.byteLength(JSON.stringify(text));

/** The patterns of one resource type, by name. */
class Patterns {
  readonly Literal = new Map<string, ResourceAcls>();
  readonly Prefixed = new Map<string, ResourceAcls>();
  /** How many prefixes have each length. A name is looked up once per length, however many prefixes there are. */
  readonly prefixCounts = new Map<number, number>();
}

/** Every ACL of a cluster. A ResourceAcls never changes: it is replaced. */
export class AclTable {
  readonly #byType = new Map<ResourceType, Patterns>();
  #sizeBytes = 0;
  #changeCount = 0;

  constructor(resources: readonly ResourceAcls[] = []) {
    for (const resource of resources) this.set(resource);
  }

  get sizeBytes(): number {
    return this.#sizeBytes;
  }

  /** Tells whether something derived from the table still holds. */
  get changeCount(): number {
    return this.#changeCount;
  }

  get({ resourceType, patternType, resourceName }: ResourcePattern): ResourceAcls | undefined {
    return this.#byType.get(resourceType)?.[patternType].get(resourceName);
  }

  hasAny(resourceType: ResourceType, patternType: PatternType): boolean {
    return (this.#byType.get(resourceType)?.[patternType].size ?? 0) > 0;
  }

  all(): ResourceAcls[] {
    return [...this.#byType.values()].flatMap(({ Literal, Prefixed }) => [
      ...Literal.values(),
      ...Prefixed.values(),
    ]);
  }

  /** The patterns that cover one resource: its name, the wildcard, and each prefix of its name. */
  covering(resourceType: ResourceType, resourceName: string): ResourceAcls[] {
    const patterns = this.#byType.get(resourceType);
    if (!patterns) return [];
    const found = [patterns.Literal.get(resourceName)];
    if (resourceName !== WILDCARD) found.push(patterns.Literal.get(WILDCARD));
    for (const length of patterns.prefixCounts.keys()) {
      if (length <= resourceName.length) found.push(patterns.Prefixed.get(resourceName.slice(0, length)));
    }
    return found.filter((resource) => resource !== undefined);
  }

  /** The patterns that a filter matches, with all their entries. */
  matching({ resourceType, patternType, resourceName }: AclFilter): ResourceAcls[] {
    return [...this.#byType].flatMap(([type, patterns]) => {
      if (resourceType !== 'Any' && resourceType !== type) return [];
      if (patternType === 'Match' && resourceName !== null) return this.covering(type, resourceName);
      const isEither = patternType === 'Any' || patternType === 'Match';
      return (isEither ? [patterns.Literal, patterns.Prefixed] : [patterns[patternType]]).flatMap((byName) =>
        resourceName === null ? [...byName.values()] : (byName.get(resourceName) ?? []),
      );
    });
  }

  /** A pattern with no entries is removed. */
  set(resource: ResourceAcls): void {
    const { resourceType, patternType, resourceName, entries } = resource;
    const patterns = this.#byType.get(resourceType) ?? new Patterns();
    this.#byType.set(resourceType, patterns);
    const byName = patterns[patternType];
    const before = byName.get(resourceName);
    if (entries.length > 0) byName.set(resourceName, resource);
    else byName.delete(resourceName);
    this.#sizeBytes += aclBytes(resource) - (before ? aclBytes(before) : 0);
    this.#changeCount++;

    if (patternType !== 'Prefixed') return;
    const { length } = resourceName;
    const count = (patterns.prefixCounts.get(length) ?? 0) + (entries.length > 0 ? 1 : 0) - (before ? 1 : 0);
    if (count > 0) patterns.prefixCounts.set(length, count);
    else patterns.prefixCounts.delete(length);
  }
}
