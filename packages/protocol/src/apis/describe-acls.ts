import { defineApi } from '../schema/api.ts';
import { int16, int32, int8, string, structs } from '../schema/fields.ts';
import { aclEntry, aclFilter, aclPatternType, errorMessage } from './shared-fields.ts';

/** Lists the access rules that match a filter. */
export const DescribeAclsApi = defineApi({
  key: 29,
  name: 'DescribeAcls',
  versions: [0, 3],
  flexibleSince: 2,
  request: aclFilter,
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage,
    resources: structs({
      resourceType: int8,
      resourceName: string,
      patternType: aclPatternType,
      acls: structs(aclEntry),
    }),
  },
});
