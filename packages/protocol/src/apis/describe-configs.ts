import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, int8, string, structs } from '../schema/fields.ts';
import { configResource, errorMessage } from './shared-fields.ts';

/** Reads the settings of topics and brokers, with where each value comes from. Null keys means all. */
export const DescribeConfigsApi = defineApi({
  key: 32,
  name: 'DescribeConfigs',
  versions: [0, 4],
  flexibleSince: 4,
  request: {
    resources: structs({ ...configResource, configurationKeys: array(string).nullable() }),
    includeSynonyms: boolean.since(1),
    includeDocumentation: boolean.since(3),
  },
  response: {
    throttleTimeMs: int32,
    results: structs({
      errorCode: int16,
      errorMessage,
      ...configResource,
      configs: structs({
        name: string,
        value: string.nullable(),
        readOnly: boolean,
        isDefault: boolean.until(0),
        configSource: int8.since(1).default(-1),
        isSensitive: boolean,
        synonyms: structs({ name: string, value: string.nullable(), source: int8 }).since(1),
        configType: int8.since(3),
        documentation: string.nullable().since(3),
      }),
    }),
  },
});
