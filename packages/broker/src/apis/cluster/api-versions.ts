import { type Api, ApiVersionsApi, ErrorCode } from '@odradek/protocol';
import { OPEN_TO_ALL } from '../../authorization/rules.ts';
import { defineHandler, type Handler } from '../handler.ts';

const SOFTWARE_PATTERN = /^[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?$/;
const FIRST_VERSION_WITH_SOFTWARE = 3;

export function apiVersions(servedApis: () => readonly Api[]): Handler<typeof ApiVersionsApi> {
  return defineHandler({
    api: ApiVersionsApi,
    authorization: OPEN_TO_ALL,
    handle({ clientSoftwareName, clientSoftwareVersion }, { apiVersion }) {
      const isWellNamed =
        SOFTWARE_PATTERN.test(clientSoftwareName) && SOFTWARE_PATTERN.test(clientSoftwareVersion);
      if (apiVersion >= FIRST_VERSION_WITH_SOFTWARE && !isWellNamed)
        return { errorCode: ErrorCode.INVALID_REQUEST };
      const apiKeys = servedApis().map(({ key, minVersion, maxVersion }) => ({
        apiKey: key,
        minVersion,
        maxVersion,
      }));
      return { apiKeys: apiKeys.sort((left, right) => left.apiKey - right.apiKey) };
    },
    errorResponse: (_request, errorCode) => ({ errorCode }),
  });
}
