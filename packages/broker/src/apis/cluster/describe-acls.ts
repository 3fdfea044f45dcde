import { DescribeAclsApi, ErrorCode } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** Web UIs ask this to learn whether to show ACLs at all. */
export const describeAcls = defineHandler({
  api: DescribeAclsApi,
  authorization: [{ needs: 'Describe', on: 'Cluster' }],
  handle: () => ({
    errorCode: ErrorCode.SECURITY_DISABLED,
    errorMessage: 'No Authorizer is configured on the broker',
  }),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
