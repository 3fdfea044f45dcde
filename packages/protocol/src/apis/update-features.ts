import { FeatureUpgradeType } from '../constants.ts';
import { defineApi } from '../schema/api.ts';
import { boolean, int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Sets the levels of the cluster's features, all or none. */
export const UpdateFeaturesApi = defineApi({
  key: 57,
  name: 'UpdateFeatures',
  versions: [0, 2],
  flexibleSince: 0,
  request: {
    timeoutMs: int32.default(60_000),
    featureUpdates: structs({
      feature: string,
      maxVersionLevel: int16,
      allowDowngrade: boolean.until(0),
      upgradeType: int8.since(1).default(FeatureUpgradeType.UPGRADE),
    }),
    validateOnly: boolean.since(1),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage,
    results: structs({ feature: string, errorCode: int16, errorMessage }).until(1),
  },
});
