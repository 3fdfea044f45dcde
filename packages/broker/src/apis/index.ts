import { isPrivateApi } from '@odradek/protocol';
import { apiVersions } from './cluster/api-versions.ts';
import type { Handler } from './handler.ts';
import * as served from './served.ts';

/** Every API that is served. ApiVersions advertises exactly this list, less the private ones. */
export const HANDLERS: readonly Handler[] = [
  apiVersions(() => HANDLERS.map(({ api }) => api).filter((api) => !isPrivateApi(api))),
  ...Object.values(served),
];
