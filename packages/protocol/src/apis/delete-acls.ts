import { defineApi } from '../schema/api.ts';
import { int16, int32, int8, string, structs } from '../schema/fields.ts';
import { aclEntry, aclFilter, aclPatternType, errorMessage } from './shared-fields.ts';

/** Removes the access rules that match each filter, and lists them. */
export const DeleteAclsApi = defineApi({
  key: 31,
  name: 'DeleteAcls',
  versions: [0, 3],
  flexibleSince: 2,
  request: { filters: structs(aclFilter) },
  response: {
    throttleTimeMs: int32,
    filterResults: structs({
      errorCode: int16,
      errorMessage,
      matchingAcls: structs({
        errorCode: int16,
        errorMessage,
        resourceType: int8,
        resourceName: string,
        patternType: aclPatternType,
        ...aclEntry,
      }),
    }),
  },
});
