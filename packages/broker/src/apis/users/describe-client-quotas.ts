import { DescribeClientQuotasApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** No client has a quota. It is served because kafka-configs asks for a user's quotas before its credentials. */
export const describeClientQuotas = defineHandler({
  api: DescribeClientQuotasApi,
  authorization: [{ needs: 'DescribeConfigs', on: 'Cluster' }],
  handle: () => ({ entries: [] }),
  errorResponse: (_request, errorCode) => ({ errorCode, entries: null }),
});
