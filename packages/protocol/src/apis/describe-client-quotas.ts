import { defineApi } from '../schema/api.ts';
import { boolean, float64, int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

export const QuotaMatchType = { EXACT: 0, DEFAULT: 1, ANY: 2 } as const;

/** Lists the quotas of the users, client ids or addresses that match a filter. */
export const DescribeClientQuotasApi = defineApi({
  key: 48,
  name: 'DescribeClientQuotas',
  versions: [0, 1],
  flexibleSince: 1,
  request: {
    components: structs({ entityType: string, matchType: int8, match: string.nullable() }),
    strict: boolean,
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage,
    entries: structs({
      entity: structs({ entityType: string, entityName: string.nullable() }),
      values: structs({ key: string, value: float64 }),
    }).nullable(),
  },
});
