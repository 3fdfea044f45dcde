import { type AclTable, type ResourceAcls, WILDCARD, WILDCARD_PRINCIPAL } from '@odradek/metadata';
import { type ThreadPlatform, ThrottledLog } from '@odradek/platform';
import type { AclOperation } from '@odradek/protocol';
import type { Action, Authorizer, Client } from './access.ts';
import { isAllowed, isAllowedOnSome, isDeniedOnAll } from './acl-decisions.ts';
import type { GuardedType } from './rules.ts';

const MAX_LOGGED_NAME_LENGTH = 255;

export interface AuthorizerSettings {
  readonly superUsers: readonly string[];
  readonly allowsEveryoneIfNoAclFound: boolean;
}

interface PrincipalIndex {
  readonly table: AclTable;
  readonly changeCount: number;
  readonly patterns: Map<string, ResourceAcls[]>;
}

/** Judges by the ACLs in the broker's cache. */
export class AclAuthorizer implements Authorizer {
  readonly #superUsers: ReadonlySet<string>;
  readonly #allowsEveryoneIfNoAclFound: boolean;
  readonly #currentAcls: () => AclTable | undefined;
  readonly #log: ThrottledLog;
  #byPrincipal: PrincipalIndex | undefined;

  /** `currentAcls` gives undefined while the ACLs are unknown or may be stale. Only super users get by then. */
  constructor(
    platform: Pick<ThreadPlatform, 'clock' | 'logger'>,
    settings: AuthorizerSettings,
    currentAcls: () => AclTable | undefined,
  ) {
    this.#superUsers = new Set(settings.superUsers);
    this.#allowsEveryoneIfNoAclFound = settings.allowsEveryoneIfNoAclFound;
    this.#currentAcls = currentAcls;
    this.#log = new ThrottledLog(platform);
  }

  canJudge({ principal }: Client): boolean {
    if (this.#currentAcls() !== undefined || this.#superUsers.has(principal)) return true;
    this.#log.warn(
      { principal },
      'Closing a connection, as the ACLs are not known: this broker is not registered',
    );
    return false;
  }

  allows(client: Client, { operation, resourceType, resourceName }: Action): boolean {
    if (this.#superUsers.has(client.principal)) return true;
    const covering = this.#currentAcls()?.covering(resourceType, resourceName);
    if (!covering) return false;
    return covering.length === 0 ? this.#allowsEveryoneIfNoAclFound : isAllowed(covering, client, operation);
  }

  allowsOnSome(client: Client, operation: AclOperation, resourceType: GuardedType): boolean {
    if (this.#superUsers.has(client.principal)) return true;
    const table = this.#currentAcls();
    if (!table) return false;
    if (this.#allowsEveryoneIfNoAclFound) {
      const wildcard = table.get({ resourceType, patternType: 'Literal', resourceName: WILDCARD });
      return !isDeniedOnAll(wildcard, client, operation);
    }
    const patterns = this.#patternsByPrincipal(table);
    const candidates = [client.principal, WILDCARD_PRINCIPAL]
      .flatMap((principal) => patterns.get(principal) ?? [])
      .filter((pattern) => pattern.resourceType === resourceType);
    return isAllowedOnSome(candidates, (name) => table.covering(resourceType, name), client, operation);
  }

  logDenial(
    { principal, clientHost }: Client,
    { operation, resourceType, resourceName }: Action,
    apiName: string,
  ): void {
    const resource = `${resourceType}:${resourceName.slice(0, MAX_LOGGED_NAME_LENGTH)}`;
    this.#log.warn({ principal, clientHost, operation, resource, request: apiName }, 'Access denied');
  }

  /** Built when it is first needed after a change. */
  #patternsByPrincipal(table: AclTable): Map<string, ResourceAcls[]> {
    const { changeCount } = table;
    if (this.#byPrincipal?.table === table && this.#byPrincipal.changeCount === changeCount)
      return this.#byPrincipal.patterns;
    const patterns = new Map<string, ResourceAcls[]>();
    for (const resource of table.all()) {
      for (const { principal } of resource.entries) {
        const own = patterns.get(principal) ?? [];
        if (own.at(-1) !== resource) own.push(resource);
        patterns.set(principal, own);
      }
    }
    this.#byPrincipal = { table, changeCount, patterns };
    return patterns;
  }
}
