import { AlterEntities, type EntityChange, type EntityPart, pathOfParts } from '@odradek/metadata';
import { canonicalIp } from '@odradek/platform';
import { AlterClientQuotasApi, ErrorCode, KafkaError, type RequestOf } from '@odradek/protocol';
import { type QuotaKey, quotaKeysOf } from '../../quotas/quota-table.ts';
import { controllerTimeoutMs, distinctBy, forwardValid, SUCCESS } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { QUOTA_ENTITY_TYPES } from './entity-types.ts';

type Entry = RequestOf<typeof AlterClientQuotasApi>['entries'][number];

/** A name is part of a znode's path. */
const MAX_NAME_BYTES = 255;
/** Of the quotas that Kafka holds in a long or an int. The others may have a fraction. */
const MAX_WHOLE_VALUES: Partial<Record<QuotaKey, number>> = {
  producer_byte_rate: 2 ** 63,
  consumer_byte_rate: 2 ** 63,
  connection_creation_rate: 2 ** 31 - 1,
};

const invalid = (message: string): KafkaError => new KafkaError(ErrorCode.INVALID_REQUEST, message);

/** The changes to one entity are made together, or not at all. Every live broker has them before the answer. */
export const alterClientQuotas = defineHandler({
  api: AlterClientQuotasApi,
  authorization: [{ needs: 'AlterConfigs', on: 'Cluster' }],
  async handle({ entries, validateOnly }, { broker }) {
    const { distinct, isRepeated } = distinctBy(entries, ({ entity }) =>
      entity
        .map(({ entityType, entityName }) => JSON.stringify([entityType, entityName]))
        .sort()
        .join(),
    );
    const forwarded = await forwardValid(
      distinct,
      (entry) => {
        if (isRepeated(entry)) throw invalid('The entity is named twice');
        return toChange(entry);
      },
      async (changes) =>
        validateOnly
          ? changes.map(() => SUCCESS)
          : broker.controller.request(AlterEntities, { changes }, controllerTimeoutMs()),
    );
    return { entries: forwarded.map(({ item: { entity }, outcome }) => ({ entity, ...outcome })) };
  },
  errorResponse: ({ entries }, errorCode) => ({
    entries: entries.map(({ entity }) => ({ entity, errorCode })),
  }),
});

function toChange({ entity, ops }: Entry): EntityChange {
  const parts = toParts(entity);
  const keys = quotaKeysOf(parts);
  if (new Set(ops.map(({ key }) => key)).size < ops.length) throw invalid('A quota is named twice');
  const entries: Record<string, string | null> = {};
  for (const { key: asked, value, remove } of ops) {
    const key = keys.find((known) => known === asked);
    if (key) entries[key] = remove ? null : valueText(key, value);
    // Any other key is none to remove, and a user's credentials stay out of reach.
    else if (!remove) throw invalid(`Unknown quota ${asked}: this entity takes ${keys.join(', ')}`);
  }
  return { path: pathOfParts(parts), entries };
}

function toParts(entity: Entry['entity']): EntityPart[] {
  const parts = [...QUOTA_ENTITY_TYPES].flatMap(([entityType, type]) => {
    const part = entity.find((each) => each.entityType === entityType);
    return part ? [{ type, name: part.entityName }] : [];
  });
  if (parts.length === 0 || parts.length < entity.length)
    throw invalid('An entity is a user, a client-id, one of each, or an ip');
  for (const { type, name } of parts) {
    if (type === 'ips' && parts.length > 1)
      throw invalid('An ip cannot be combined with a user or a client-id');
    if (name === null) continue;
    if (name === '' || Buffer.byteLength(name) > MAX_NAME_BYTES)
      throw invalid(`A name must have from 1 to ${MAX_NAME_BYTES} bytes`);
    if (type === 'ips' && !canonicalIp(name)) throw invalid(`${name} is not an IP address`);
  }
  return parts;
}

function valueText(key: QuotaKey, value: number): string {
  const maxWhole = MAX_WHOLE_VALUES[key];
  if (!(value > 0 && value < Infinity)) throw invalid(`${key} must be a number above 0`);
  if (maxWhole !== undefined && !(Number.isInteger(value) && value <= maxWhole))
    throw invalid(`${key} must be a whole number, at most ${maxWhole}`);
  return String(value);
}
