// Which entities the flags of kafka-configs name. Types and names pair up in the order in which they are given.
import { UsageError } from '../commands/admin/common/usage.ts';

/** By --entity-type, the flag that is short for it. */
export const ENTITY_FLAGS = {
  topics: 'topic',
  brokers: 'broker',
  'broker-loggers': 'broker-logger',
  groups: 'group',
  users: 'user',
  clients: 'client',
  ips: 'ip',
} as const;

export type EntityKind = (typeof ENTITY_FLAGS)[keyof typeof ENTITY_FLAGS];

export interface NamedEntity {
  readonly kind: EntityKind;
  /** Null is the default entity, and undefined is each of the kind. */
  readonly name: string | null | undefined;
}

/** One entity, or a user and a client id. */
export function pairEntities(
  types: readonly string[],
  names: readonly (string | null)[],
): [NamedEntity, ...NamedEntity[]] {
  const [first, ...others] = types.map((type, index): NamedEntity => {
    const kind = Object.entries(ENTITY_FLAGS).find(([plural]) => plural === type)?.[1];
    if (!kind)
      throw new UsageError(
        `Invalid entity type ${type}, the entity type must be one of ${Object.keys(ENTITY_FLAGS).join(', ')}`,
      );
    // An unset shell variable must not turn a change to one broker into a change to all.
    if (names[index] === '') throw new UsageError(`the ${kind} is not named`);
    return { kind, name: names[index] };
  });
  if (!first) throw new UsageError('At least one entity type must be specified');
  if (names.length > types.length) throw new UsageError('Each entity name needs an entity type');
  if (others.length > 0 && types.toSorted().join() !== 'clients,users')
    throw new UsageError("Only 'users' and 'clients' entity types may be specified together");
  return [first, ...others];
}
