import { HANDLERS } from '@odradek/broker';
import { isPrivateApi } from '@odradek/protocol';
import { table } from './markdown.ts';

export function apiTables(): Record<string, string> {
  const apis = HANDLERS.map(({ api }) => api)
    .filter((api) => !isPrivateApi(api))
    .sort((left, right) => left.key - right.key);
  const rows = apis.map(({ key, name, minVersion, maxVersion }) => [
    key,
    name,
    minVersion === maxVersion ? minVersion : `${minVersion}–${maxVersion}`,
  ]);
  return { apis: table(['Key', 'API', 'Versions'], rows) };
}
