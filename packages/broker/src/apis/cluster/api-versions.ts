import { type Api, ApiVersionsApi, ErrorCode } from '@odradek/protocol';
import { OPEN_TO_ALL } from '../../authorization/rules.ts';
import { defineHandler, type Handler } from '../handler.ts';
import { FEATURE_LEVELS, FEATURES_EPOCH } from './features.ts';

const SOFTWARE_PATTERN = /^[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?$/;
const FIRST_VERSION_WITH_SOFTWARE = 3;
const ANY_NODE = -1;

const FEATURES = {
  supportedFeatures: Array.from(FEATURE_LEVELS, ([name, level]) => ({
    name,
    minVersion: level,
    maxVersion: level,
  })),
  finalizedFeaturesEpoch: FEATURES_EPOCH,
  finalizedFeatures: Array.from(FEATURE_LEVELS, ([name, level]) => ({
    name,
    minVersionLevel: level,
    maxVersionLevel: level,
  })),
};

export function apiVersions(servedApis: () => readonly Api[]): Handler<typeof ApiVersionsApi> {
  return defineHandler({
    api: ApiVersionsApi,
    authorization: OPEN_TO_ALL,
    handle({ clientSoftwareName, clientSoftwareVersion, clusterId, nodeId }, { broker, apiVersion }) {
      const isWellNamed =
        SOFTWARE_PATTERN.test(clientSoftwareName) && SOFTWARE_PATTERN.test(clientSoftwareVersion);
      if (apiVersion >= FIRST_VERSION_WITH_SOFTWARE && !isWellNamed)
        return { errorCode: ErrorCode.INVALID_REQUEST };
      if ((clusterId === null) !== (nodeId === ANY_NODE)) return { errorCode: ErrorCode.INVALID_REQUEST };
      // The address has passed to another broker since the client learnt it, so all that it knows is in doubt.
      if (clusterId !== null && (clusterId !== broker.clusterId || nodeId !== broker.brokerId))
        return { errorCode: ErrorCode.REBOOTSTRAP_REQUIRED };
      const apiKeys = servedApis().map(({ key, minVersion, maxVersion }) => ({
        apiKey: key,
        minVersion,
        maxVersion,
      }));
      return { apiKeys: apiKeys.sort((left, right) => left.apiKey - right.apiKey), ...FEATURES };
    },
    errorResponse: (_request, errorCode) => ({ errorCode }),
  });
}
