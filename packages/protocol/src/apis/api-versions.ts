import { defineApi } from '../schema/api.ts';
import { int16, int32, int64, optionalString, string, structs } from '../schema/fields.ts';

/** Lists the versions that a broker serves. A request that is too new is answered in version 0. */
export const ApiVersionsApi = defineApi({
  key: 18,
  name: 'ApiVersions',
  versions: [0, 5],
  flexibleSince: 3,
  request: {
    clientSoftwareName: string.since(3),
    clientSoftwareVersion: string.since(3),
    /** Whom the client expects to have reached: both, or neither. */
    clusterId: optionalString.since(5),
    nodeId: int32.since(5).default(-1),
  },
  response: {
    errorCode: int16,
    apiKeys: structs({ apiKey: int16, minVersion: int16, maxVersion: int16 }),
    throttleTimeMs: int32.since(1),
    supportedFeatures: structs({ name: string, minVersion: int16, maxVersion: int16 }).since(3).tagged(0),
    finalizedFeaturesEpoch: int64.since(3).default(-1).tagged(1),
    finalizedFeatures: structs({ name: string, maxVersionLevel: int16, minVersionLevel: int16 })
      .since(3)
      .tagged(2),
  },
});
