import { defineApi } from '../schema/api.ts';
import { int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

const LITERAL_PATTERN = 3;
const patternType = int8.default(LITERAL_PATTERN);

/** Lists the access rules that match a filter, in which null matches anything. */
export const DescribeAclsApi = defineApi({
  key: 29,
  name: 'DescribeAcls',
  versions: [1, 3],
  flexibleSince: 2,
  request: {
    resourceTypeFilter: int8,
    resourceNameFilter: string.nullable(),
    patternTypeFilter: patternType,
    principalFilter: string.nullable(),
    hostFilter: string.nullable(),
    operation: int8,
    permissionType: int8,
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage,
    resources: structs({
      resourceType: int8,
      resourceName: string,
      patternType,
      acls: structs({ principal: string, host: string, operation: int8, permissionType: int8 }),
    }),
  },
});
