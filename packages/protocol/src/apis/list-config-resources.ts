import { ConfigResourceType } from '../constants.ts';
import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int8, string, structs } from '../schema/fields.ts';

/** Lists what has configs. No types means all. Version 0 lists only subscriptions to clients' metrics. */
export const ListConfigResourcesApi = defineApi({
  key: 74,
  name: 'ListConfigResources',
  versions: [0, 1],
  flexibleSince: 0,
  request: { resourceTypes: array(int8).since(1) },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    configResources: structs({
      resourceName: string,
      resourceType: int8.since(1).default(ConfigResourceType.CLIENT_METRICS),
    }),
  },
});
