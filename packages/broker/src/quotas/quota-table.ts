// Which quotas are set, and which of them holds for a client.
import { type Config, type EntityPart, type MetadataUpdate, partsOfPath } from '@odradek/metadata';
import { canonicalIp } from '@odradek/platform';

export const CLIENT_QUOTA_KEYS = [
  'producer_byte_rate',
  'consumer_byte_rate',
  'request_percentage',
  'controller_mutation_rate',
] as const;
export const ADDRESS_QUOTA_KEY = 'connection_creation_rate';

export type ClientQuotaKey = (typeof CLIENT_QUOTA_KEYS)[number];
export type QuotaKey = ClientQuotaKey | typeof ADDRESS_QUOTA_KEY;

/** A quota, and who shares it: all the clients of this user, of this client id, or of both. */
export interface Quota {
  readonly perSecond: number;
  readonly user?: string | undefined;
  readonly clientId?: string | undefined;
}

/** Null is the default, and undefined means that the entity has no such part. */
type Name = string | null | undefined;

export function quotaKeysOf([first]: readonly EntityPart[]): readonly QuotaKey[] {
  if (first?.type === 'ips') return [ADDRESS_QUOTA_KEY];
  return first?.type === 'users' || first?.type === 'clients' ? CLIENT_QUOTA_KEYS : [];
}

/** Leaves out credentials, and what somebody has garbled in ZooKeeper. */
export function quotasIn(parts: readonly EntityPart[], config: Config): { key: QuotaKey; value: number }[] {
  return quotaKeysOf(parts)
    .map((key) => ({ key, value: Number(config[key]) }))
    .filter(({ value }) => value > 0 && value < Infinity);
}

/** An index of the image's quotas, so that a request finds its own without building a path. */
export class QuotaTable {
  /** By user, then client id. */
  readonly #ofClients = new Map<Name, Map<Name, Partial<Record<QuotaKey, number>>>>();
  /** By the entity's path as well, since one address has several spellings. */
  readonly #ofAddresses = new Map<Name, Map<Name, Partial<Record<QuotaKey, number>>>>();

  get hasClientQuotas(): boolean {
    return this.#ofClients.size > 0;
  }

  apply({ kind, entities }: Pick<MetadataUpdate, 'kind' | 'entities'>): void {
    if (kind === 'snapshot') for (const index of [this.#ofClients, this.#ofAddresses]) index.clear();
    for (const { path, config } of entities) {
      const parts = partsOfPath(path) ?? [];
      if (quotaKeysOf(parts).length === 0) continue;
      const nameOf = (type: string): Name => parts.find((part) => part.type === type)?.name;
      const ip = nameOf('ips');
      const [index, outer, inner] =
        ip === undefined
          ? [this.#ofClients, nameOf('users'), nameOf('clients')]
          : [this.#ofAddresses, ip && (canonicalIp(ip) ?? ip), path];
      const quotas = quotasIn(parts, config).map(({ key, value }) => [key, value] as const);
      const row = index.get(outer) ?? new Map<Name, Partial<Record<QuotaKey, number>>>();
      if (quotas.length > 0) row.set(inner, Object.fromEntries(quotas));
      else row.delete(inner);
      if (row.size > 0) index.set(outer, row);
      else index.delete(outer);
    }
  }

  /**
   * Kafka's precedence, for each key by itself: the user, then the default user, then no user. Within each, the
   * client id, then the default client id, then no client id. A default gives each name a quota of its own.
   */
  ofClient(key: ClientQuotaKey, user: string, clientId: string): Quota | undefined {
    for (const userName of [user, null, undefined]) {
      const row = this.#ofClients.get(userName);
      if (!row) continue;
      for (const clientName of [clientId, null, undefined]) {
        const perSecond = row.get(clientName)?.[key];
        if (perSecond === undefined) continue;
        return {
          perSecond,
          user: userName === undefined ? undefined : user,
          clientId: clientName === undefined ? undefined : clientId,
        };
      }
    }
    return undefined;
  }

  connectionRateOf(host: string): number | undefined {
    if (this.#ofAddresses.size === 0) return undefined;
    const [first] = (this.#ofAddresses.get(canonicalIp(host)) ?? this.#ofAddresses.get(null))?.values() ?? [];
    return first?.[ADDRESS_QUOTA_KEY];
  }
}
