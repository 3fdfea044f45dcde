import { defineApi } from '../schema/api.ts';
import { boolean, string, structs } from '../schema/fields.ts';
import { alterConfigsResponse, configResource } from './shared-fields.ts';

/** Replaces all the dynamic settings of each resource. */
export const AlterConfigsApi = defineApi({
  key: 33,
  name: 'AlterConfigs',
  versions: [0, 2],
  flexibleSince: 2,
  request: {
    resources: structs({ ...configResource, configs: structs({ name: string, value: string.nullable() }) }),
    validateOnly: boolean,
  },
  response: alterConfigsResponse,
});
