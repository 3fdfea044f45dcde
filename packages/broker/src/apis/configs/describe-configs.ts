import { DEFAULT_BROKER_ENTITY } from '@odradek/metadata';
import {
  ConfigResourceType,
  ConfigSource,
  DescribeConfigsApi,
  ErrorCode,
  KafkaError,
} from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import { derivedDefaults } from '../../config/derived-defaults.ts';
import { distinctBy, outcomeOf, SUCCESS } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { describeLoggers } from './broker-loggers.ts';
import {
  type ConfigEntry,
  describeBrokerConfig,
  describeGroupConfig,
  describeTopicConfig,
} from './config-entries.ts';
import { type AskedResource, findResource, requireAccess, resourceKey } from './config-resource.ts';

/** Of the settings that have no effect, it lists those that are set. A resource that is named twice is answered once. */
export const describeConfigs = defineHandler({
  api: DescribeConfigsApi,
  authorization: [
    { needs: 'DescribeConfigs', on: 'Topic', askedByHandler: 'for its configs' },
    { needs: 'DescribeConfigs', on: 'Group', askedByHandler: 'likewise' },
    { needs: 'DescribeConfigs', on: 'Cluster', askedByHandler: "for a broker's" },
  ],
  handle: ({ resources, includeSynonyms, includeDocumentation }, { broker, access }) => ({
    results: distinctBy(resources, resourceKey).distinct.map(({ configurationKeys, ...resource }) => {
      const wanted = new Set(configurationKeys);
      try {
        requireAccess(access, 'DescribeConfigs', resource);
        const configs = entriesOf(resource, broker)
          .filter(({ name }) => wanted.size === 0 || wanted.has(name))
          .map((entry) => ({
            ...entry,
            isDefault: entry.configSource === ConfigSource.DEFAULT_CONFIG,
            synonyms: includeSynonyms ? entry.synonyms : [],
            documentation: includeDocumentation ? entry.documentation : null,
          }));
        return { ...resource, ...SUCCESS, configs };
      } catch (error) {
        return { ...resource, ...outcomeOf(error) };
      }
    }),
  }),
  errorResponse: ({ resources }, errorCode) => ({
    results: resources.map((resource) => ({ ...resource, errorCode })),
  }),
});

function entriesOf(asked: AskedResource, broker: BrokerServices): ConfigEntry[] {
  if (asked.resourceType === ConfigResourceType.BROKER_LOGGER) return describeLoggers(asked, broker);
  const { metadataCache, config, brokerId } = broker;
  const { resourceType, name, overrides } = findResource(asked, metadataCache);
  if (resourceType === 'topic') return describeTopicConfig(config.current, overrides);
  if (resourceType === 'group') return describeGroupConfig(config.current, overrides);
  if (name === String(brokerId))
    return describeBrokerConfig(config.current, derivedDefaults(config.current, metadataCache.brokers));
  if (name !== DEFAULT_BROKER_ENTITY) {
    throw new KafkaError(
      ErrorCode.INVALID_REQUEST,
      `Only broker ${name} knows its own settings, and this is broker ${brokerId}`,
    );
  }
  return describeBrokerConfig(config.withDynamic({}, overrides)).filter(
    ({ configSource }) => configSource === ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG,
  );
}
