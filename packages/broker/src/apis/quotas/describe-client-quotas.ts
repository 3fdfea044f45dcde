import { partsOfPath } from '@odradek/metadata';
import {
  DescribeClientQuotasApi,
  ErrorCode,
  KafkaError,
  QuotaMatchType,
  type RequestOf,
} from '@odradek/protocol';
import { quotasIn } from '../../quotas/quota-table.ts';
import { outcomeOf } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { QUOTA_ENTITY_TYPES } from './entity-types.ts';

type Component = RequestOf<typeof DescribeClientQuotasApi>['components'][number];

/** An entity must have a part for each component of the filter, and under `strict` no other. */
export const describeClientQuotas = defineHandler({
  api: DescribeClientQuotasApi,
  authorization: [{ needs: 'DescribeConfigs', on: 'Cluster' }],
  handle({ components, strict }, { broker }) {
    try {
      checkFilter(components);
    } catch (error) {
      return { ...outcomeOf(error), entries: null };
    }
    const entries = [...broker.metadataCache.entityConfigs()].flatMap(([path, config]) => {
      const parts = partsOfPath(path) ?? [];
      const entity = [...QUOTA_ENTITY_TYPES].flatMap(([entityType, type]) =>
        parts.filter((part) => part.type === type).map(({ name }) => ({ entityType, entityName: name })),
      );
      const isMatch = components.every(({ entityType, matchType, match }) =>
        entity.some(
          (part) =>
            part.entityType === entityType && (matchType === QuotaMatchType.ANY || part.entityName === match),
        ),
      );
      const values = quotasIn(parts, config);
      return isMatch && values.length > 0 && (!strict || entity.length === components.length)
        ? [{ entity, values }]
        : [];
    });
    return { entries };
  },
  errorResponse: (_request, errorCode) => ({ errorCode, entries: null }),
});

function checkFilter(components: readonly Component[]): void {
  const invalid = (message: string): KafkaError => new KafkaError(ErrorCode.INVALID_REQUEST, message);
  const types = new Set<string>();
  for (const { entityType, matchType, match } of components) {
    if (entityType === '') throw invalid('An entity type must not be empty');
    if (types.has(entityType)) throw invalid(`The filter names ${entityType} twice`);
    if (!QUOTA_ENTITY_TYPES.has(entityType))
      throw new KafkaError(ErrorCode.UNSUPPORTED_VERSION, 'An entity type is user, client-id or ip');
    if (!Object.values<number>(QuotaMatchType).includes(matchType))
      throw invalid(`Unknown match type ${matchType}`);
    if ((matchType === QuotaMatchType.EXACT) !== (match !== null))
      throw invalid('An exact match takes a name, and no other match does');
    types.add(entityType);
  }
  if (types.has('ip') && types.size > 1) throw invalid('An ip cannot be combined with a user or a client-id');
}
