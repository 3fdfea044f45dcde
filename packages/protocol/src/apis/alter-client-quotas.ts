import { defineApi } from '../schema/api.ts';
import { boolean, float64, int16, int32, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

const entity = structs({ entityType: string, entityName: string.nullable() });

/** Sets or removes the quotas of users, client ids or addresses. A null name is the default of its type. */
export const AlterClientQuotasApi = defineApi({
  key: 49,
  name: 'AlterClientQuotas',
  versions: [0, 1],
  flexibleSince: 1,
  request: {
    entries: structs({ entity, ops: structs({ key: string, value: float64, remove: boolean }) }),
    validateOnly: boolean,
  },
  response: {
    throttleTimeMs: int32,
    entries: structs({ errorCode: int16, errorMessage, entity }),
  },
});
