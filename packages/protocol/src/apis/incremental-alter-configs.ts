import { defineApi } from '../schema/api.ts';
import { boolean, int8, string, structs } from '../schema/fields.ts';
import { alterConfigsResponse, configResource } from './shared-fields.ts';

/** Changes the settings named, each by a ConfigOperation, and keeps the others. */
export const IncrementalAlterConfigsApi = defineApi({
  key: 44,
  name: 'IncrementalAlterConfigs',
  versions: [0, 1],
  flexibleSince: 1,
  request: {
    resources: structs({
      ...configResource,
      configs: structs({ name: string, configOperation: int8, value: string.nullable() }),
    }),
    validateOnly: boolean,
  },
  response: alterConfigsResponse,
});
