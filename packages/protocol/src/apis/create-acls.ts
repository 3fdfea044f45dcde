import { defineApi } from '../schema/api.ts';
import { int16, int32, int8, string, structs } from '../schema/fields.ts';
import { aclEntry, aclPatternType, errorMessage } from './shared-fields.ts';

/** Adds access rules. The results follow the order of the request. */
export const CreateAclsApi = defineApi({
  key: 30,
  name: 'CreateAcls',
  versions: [0, 3],
  flexibleSince: 2,
  request: {
    creations: structs({
      resourceType: int8,
      resourceName: string,
      resourcePatternType: aclPatternType,
      ...aclEntry,
    }),
  },
  response: {
    throttleTimeMs: int32,
    results: structs({ errorCode: int16, errorMessage }),
  },
});
