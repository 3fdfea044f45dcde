import {
  ConfigOperation,
  ErrorCode,
  IncrementalAlterConfigsApi,
  KafkaError,
  MAX_STRING_BYTES,
  type RequestOf,
} from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import { traitsOf } from '../../config/key-traits.ts';
import { isTopicKey, TOPIC_KEYS } from '../../config/topic-keys.ts';
import { splitList } from '../../config/value-types.ts';
import { defineHandler } from '../handler.ts';
import { alterLoggers } from './broker-loggers.ts';
import { brokerConfigWith, changeConfigs, failAll, nullValueError } from './change-configs.ts';
import type { ConfigResource } from './config-resource.ts';

type Operation = RequestOf<typeof IncrementalAlterConfigsApi>['resources'][number]['configs'][number];

export const incrementalAlterConfigs = defineHandler({
  api: IncrementalAlterConfigsApi,
  authorization: [
    { needs: 'AlterConfigs', on: 'Topic', askedByHandler: 'for its configs' },
    { needs: 'AlterConfigs', on: 'Group', askedByHandler: 'likewise' },
    { needs: 'AlterConfigs', on: 'Cluster', askedByHandler: "for a broker's" },
  ],
  handle: (request, context) =>
    changeConfigs(
      request,
      context,
      ({ configs }, resource) => ({
        replace: false,
        entries: Object.fromEntries(
          configs.map((operation) => [operation.name, newValue(operation, resource, context.broker)]),
        ),
      }),
      (asked) => alterLoggers(asked, request.validateOnly, context.broker),
    ),
  errorResponse: failAll,
});

function newValue(
  { name, configOperation, value }: Operation,
  resource: ConfigResource,
  broker: BrokerServices,
): string | null {
  if (configOperation === ConfigOperation.DELETE) return null;
  if (value === null) throw nullValueError(name);
  const given = new Set(splitList(value));
  switch (configOperation) {
    case ConfigOperation.SET:
      return value;
    case ConfigOperation.APPEND:
      return describable(name, [...new Set([...currentList(name, resource, broker), ...given])].join(','));
    case ConfigOperation.SUBTRACT:
      return currentList(name, resource, broker)
        .filter((item) => !given.has(item))
        .join(',');
    default:
      throw new KafkaError(ErrorCode.INVALID_REQUEST, `Unknown config operation ${configOperation}`);
  }
}

function describable(key: string, text: string): string {
  if (Buffer.byteLength(text) <= MAX_STRING_BYTES) return text;
  throw new KafkaError(ErrorCode.INVALID_CONFIG, `${key} would be longer than ${MAX_STRING_BYTES} bytes`);
}

function currentList(key: string, resource: ConfigResource, broker: BrokerServices): string[] {
  const { resourceType, overrides } = resource;
  if (resourceType === 'topic' && isTopicKey(key) && TOPIC_KEYS[key].type.name === 'list') {
    return splitList(broker.config.current.topicSetting(key, overrides).text);
  }
  if (resourceType === 'broker' && traitsOf(key).type?.name === 'list') {
    return splitList(brokerConfigWith(resource, overrides, broker).settings(key)[0]?.text ?? '');
  }
  throw new KafkaError(
    ErrorCode.INVALID_CONFIG,
    `Cannot append to or subtract from ${key}, which is not a list`,
  );
}
