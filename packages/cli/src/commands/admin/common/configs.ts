import { groupBy, type KafkaClient, throwIfError } from '@odradek/client';
import {
  ConfigOperation,
  ConfigResourceType,
  ConfigSource,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
} from '@odradek/protocol';
import { compareText } from './cluster.ts';

/** A broker with an empty name stands for the defaults of all brokers. */
export interface Entity {
  readonly type: 'topic' | 'broker' | 'broker-logger' | 'group';
  readonly name: string;
}

export interface Config {
  readonly name: string;
  readonly value: string | null;
  readonly source: string;
  /** Whether it is set on this entity, and not inherited. */
  readonly isOverride: boolean;
  readonly readOnly: boolean;
  readonly isSensitive: boolean;
  /** Each place that sets it, the winner first. Only if they were asked for. */
  readonly synonyms?: readonly Pick<Config, 'name' | 'value' | 'source'>[];
}

/** Null deletes a key. */
type Changes = ReadonlyMap<string, string | null>;

export interface Alteration {
  readonly entity: Entity;
  readonly changes: Changes;
}

const RESOURCE_TYPES = {
  topic: ConfigResourceType.TOPIC,
  broker: ConfigResourceType.BROKER,
  'broker-logger': ConfigResourceType.BROKER_LOGGER,
  group: ConfigResourceType.GROUP,
};

export function entityLabel({ type, name }: Entity): string {
  return name === '' ? 'the default broker' : `${type} ${name}`;
}

export async function describeConfigs(
  client: KafkaClient,
  entity: Entity,
  includeSynonyms = false,
): Promise<Config[]> {
  const request = { resources: [{ ...resourceOf(entity), configurationKeys: null }], includeSynonyms };
  const brokerId = brokerIdOf(entity);
  const { results } = await (brokerId === undefined
    ? client.sendToAny(DescribeConfigsApi, request)
    : client.send(brokerId, DescribeConfigsApi, request));
  throwIfError(results[0], `Configs of ${entityLabel(entity)}`);
  return results[0].configs
    .map(({ name, value, configSource, readOnly, isSensitive, synonyms }) => ({
      name,
      value,
      source: sourceName(configSource),
      isOverride: configSource === overrideSource(entity),
      readOnly,
      isSensitive,
      ...(includeSynonyms && { synonyms: synonyms.map((it) => ({ ...it, source: sourceName(it.source) })) }),
    }))
    .sort((a, b) => compareText(a.name, b.name));
}

function sourceName(source: number): string {
  return Object.entries(ConfigSource).find(([, code]) => code === source)?.[0] ?? 'UNKNOWN';
}

/** Applies all the changes or none. */
export function alterConfigs(client: KafkaClient, entity: Entity, changes: Changes): Promise<void> {
  return alterManyConfigs(client, [{ entity, changes }]);
}

/** With one request for all that any broker can alter: each request waits for the controller to store it. */
export async function alterManyConfigs(
  client: KafkaClient,
  alterations: readonly Alteration[],
): Promise<void> {
  for (const [brokerId, share] of groupBy(alterations, ({ entity }) => brokerIdOf(entity))) {
    const resources = share.map(({ entity, changes }) => ({
      ...resourceOf(entity),
      configs: [...changes].map(([name, value]) => ({
        name,
        value,
        configOperation: value === null ? ConfigOperation.DELETE : ConfigOperation.SET,
      })),
    }));
    const { responses } = await (brokerId === undefined
      ? client.sendToAny(IncrementalAlterConfigsApi, { resources })
      : client.send(brokerId, IncrementalAlterConfigsApi, { resources }));
    // Kafka answers in any order.
    const outcomes = new Map(responses.map((it) => [`${it.resourceType} ${it.resourceName}`, it]));
    for (const { entity } of share)
      throwIfError(
        outcomes.get(`${RESOURCE_TYPES[entity.type]} ${entity.name}`),
        `Configs of ${entityLabel(entity)}`,
      );
  }
}

function resourceOf({ type, name }: Entity): { resourceType: number; resourceName: string } {
  return {
    resourceType: RESOURCE_TYPES[type],
    resourceName: name,
  };
}

/** Only a broker itself knows its static configs and its loggers. */
function brokerIdOf({ type, name }: Entity): number | undefined {
  return type.startsWith('broker') && name !== '' ? Number(name) : undefined;
}

function overrideSource({ type, name }: Entity): number {
  if (type === 'topic') return ConfigSource.DYNAMIC_TOPIC_CONFIG;
  if (type === 'group') return ConfigSource.DYNAMIC_GROUP_CONFIG;
  if (type === 'broker-logger') return ConfigSource.DYNAMIC_BROKER_LOGGER_CONFIG;
  return name === '' ? ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG : ConfigSource.DYNAMIC_BROKER_CONFIG;
}
