import {
  asReadableConfig,
  type Config,
  DEFAULT_BROKER_ENTITY,
  entityPath,
  type MetadataCache,
  topicNameProblem,
} from '@odradek/metadata';
import { ConfigResourceType, ErrorCode, KafkaError } from '@odradek/protocol';
import type { Access } from '../../authorization/access.ts';

export interface AskedResource {
  readonly resourceType: number;
  readonly resourceName: string;
}

export interface ConfigResource {
  readonly resourceType: 'topic' | 'broker' | 'group';
  /** A topic's name, a group's or a broker's id, or DEFAULT_BROKER_ENTITY. */
  readonly name: string;
  readonly overrides: Config;
}

export function resourceKey({ resourceType, resourceName }: AskedResource): string {
  return `${resourceType}:${resourceName}`;
}

/** Comes before `findResource`, so that a refusal does not tell whether a topic exists. */
export function requireAccess(
  access: Access,
  operation: 'DescribeConfigs' | 'AlterConfigs',
  { resourceType, resourceName }: AskedResource,
): void {
  if (resourceType === ConfigResourceType.TOPIC) access.require(operation, 'Topic', resourceName);
  else if (resourceType === ConfigResourceType.GROUP) access.require(operation, 'Group', resourceName);
  else access.require(operation, 'Cluster');
}

/** Throws a KafkaError if there is no such resource. */
export function findResource(
  { resourceType, resourceName }: AskedResource,
  cache: MetadataCache,
): ConfigResource {
  if (resourceType === ConfigResourceType.TOPIC) {
    const nameProblem = topicNameProblem(resourceName);
    if (nameProblem) throw new KafkaError(ErrorCode.INVALID_TOPIC_EXCEPTION, nameProblem);
    const topic = cache.topic(resourceName);
    if (!topic)
      throw new KafkaError(
        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
        `The topic '${resourceName}' does not exist.`,
      );
    return { resourceType: 'topic', name: resourceName, overrides: asReadableConfig(topic.config) };
  }
  if (resourceType === ConfigResourceType.GROUP) {
    if (resourceName === '') throw new KafkaError(ErrorCode.INVALID_REQUEST, 'A group is named by its id');
    const overrides = cache.entityConfig(entityPath('groups', resourceName));
    return { resourceType: 'group', name: resourceName, overrides };
  }
  if (resourceType !== ConfigResourceType.BROKER) {
    throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Only topics, groups and brokers have configs');
  }
  if (!/^\d{0,10}$/.test(resourceName)) {
    throw new KafkaError(
      ErrorCode.INVALID_REQUEST,
      'A broker is named by its id, and all brokers by the empty string',
    );
  }
  const name = resourceName === '' ? DEFAULT_BROKER_ENTITY : String(Number(resourceName));
  return { resourceType: 'broker', name, overrides: asReadableConfig(cache.brokerConfig(name)) };
}
