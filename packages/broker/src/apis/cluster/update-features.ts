import { ErrorCode, FeatureUpgradeType, type RequestOf, UpdateFeaturesApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { FEATURE_LEVELS } from './features.ts';

type Update = RequestOf<typeof UpdateFeaturesApi>['featureUpdates'][number];

const UPGRADE_TYPES: readonly number[] = Object.values(FeatureUpgradeType);

/** No level can change, so this grants only requests for the levels that the features have. */
export const updateFeatures = defineHandler({
  api: UpdateFeaturesApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],
  handle({ featureUpdates }) {
    const errorMessage = featureUpdates.map(problemWith).find((problem) => problem !== undefined);
    if (errorMessage) return { errorCode: ErrorCode.INVALID_UPDATE_VERSION, errorMessage };
    return { errorMessage: null, results: featureUpdates.map(({ feature }) => ({ feature })) };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

function problemWith({ feature, maxVersionLevel, upgradeType }: Update): string | undefined {
  if (!UPGRADE_TYPES.includes(upgradeType)) return `There is no upgrade type ${upgradeType}.`;
  const level = FEATURE_LEVELS.get(feature);
  if (level === undefined) return `Odradek does not have the feature ${feature}.`;
  if (maxVersionLevel === level) return undefined;
  return `Odradek always runs ${feature} at level ${level}, and cannot change it to ${maxVersionLevel}.`;
}
