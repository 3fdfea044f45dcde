import { type MetadataCache, partsOfPath } from '@odradek/metadata';
import { ConfigResourceType, ErrorCode, ListConfigResourcesApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

const { TOPIC, BROKER, BROKER_LOGGER, CLIENT_METRICS, GROUP } = ConfigResourceType;

/** By type. Clients' metrics have no configs here. */
const NAMES = new Map<number, (cache: MetadataCache) => readonly string[]>([
  [GROUP, groupsWithConfigs],
  [CLIENT_METRICS, () => []],
  [BROKER_LOGGER, brokerIds],
  [BROKER, brokerIds],
  [TOPIC, (cache) => Array.from(cache.topics(), ({ name }) => name)],
]);

export const listConfigResources = defineHandler({
  api: ListConfigResourcesApi,
  authorization: [{ needs: 'DescribeConfigs', on: 'Cluster' }],
  handle({ resourceTypes }, { broker, apiVersion }) {
    const wanted = new Set(apiVersion === 0 ? [CLIENT_METRICS] : resourceTypes);
    if ([...wanted].some((type) => !NAMES.has(type))) return { errorCode: ErrorCode.UNSUPPORTED_VERSION };
    return {
      configResources: [...NAMES]
        .filter(([resourceType]) => wanted.size === 0 || wanted.has(resourceType))
        .flatMap(([resourceType, namesIn]) =>
          namesIn(broker.metadataCache).map((resourceName) => ({ resourceType, resourceName })),
        ),
    };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

function brokerIds(cache: MetadataCache): string[] {
  return cache.brokers.map(({ id }) => String(id));
}

function groupsWithConfigs(cache: MetadataCache): string[] {
  return [...cache.entityConfigs().keys()]
    .flatMap((path) => partsOfPath(path) ?? [])
    .flatMap(({ type, name }) => (type === 'groups' && name !== null ? [name] : []));
}
