import type { KafkaClient } from '@odradek/client';
import { ErrorCode } from '@odradek/protocol';
import { alterConfigs, type Config, describeConfigs, type Entity } from '../commands/admin/common/configs.ts';
import { exactlyOne, UsageError } from '../commands/admin/common/usage.ts';
import { configs } from '../commands/admin/configs/command.ts';
import { findEntities, parseChanges } from '../commands/admin/configs/run.ts';
import { alterClientQuotas, alterCredentials, describeClientConfigs } from './client-configs.ts';
import { ENTITY_FLAGS, type EntityKind, type NamedEntity, pairEntities } from './config-entities.ts';
import { DEFAULT_WAIT_MS, type Target, withCluster } from './connect.ts';
import { parseCredentialChanges } from './credentials.ts';
import { defineScript, ZOOKEEPER_FLAG } from './define.ts';
import { print } from './output.ts';

const WITHOUT_DEFAULT: readonly EntityKind[] = ['topic', 'group', 'broker-logger'];

const types: string[] = [];
const names: (string | null)[] = [];

export const kafkaConfigs = defineScript(
  'kafka-configs',
  'Show or change configs, quotas and SCRAM credentials',
  configs,
  ['topic', 'group', 'broker', 'brokerDefaults', 'entityType', 'entityName', 'entityDefault'],
)
  .option(...ZOOKEEPER_FLAG)
  .option('--entity-type <type>', Object.keys(ENTITY_FLAGS).join(', '))
  .option('--entity-name <name>', 'of the entity')
  .option('--entity-default', 'the default for all of the type')
  .on('option:entity-type', (type: string) => types.push(type))
  .on('option:entity-name', (name: string) => names.push(name))
  .on('option:entity-default', () => names.push(null))
  .action(async (options) => {
    const action = exactlyOne(options, ['describe', 'alter']);
    const entities = pairEntities(types, names);
    if (action === 'describe')
      return withCluster(options, (client) => describe(client, entities, options.all ?? false));
    if (entities.some(({ name }) => name === undefined))
      throw new UsageError('--alter needs --entity-name or --entity-default');
    await alter(options, entities, await parseChanges(options));
    const [{ kind, name }] = entities;
    return print([
      name
        ? `Completed updating config for ${kind} ${name}.`
        : `Completed updating default config for ${kind}s in the cluster.`,
    ]);
  });

for (const [type, flag] of Object.entries(ENTITY_FLAGS)) {
  const select = (name: string | null = null): void => {
    types.push(type);
    names.push(name);
  };
  kafkaConfigs.option(`--${flag} <name>`, `the entity is this ${flag}`).on(`option:${flag}`, select);
  if (!WITHOUT_DEFAULT.includes(flag))
    kafkaConfigs
      .option(`--${flag}-defaults`, `the default for all ${type}`)
      .on(`option:${flag}-defaults`, select);
}

/** Undefined for the entities that have quotas in place of configs. */
async function findConfigured(
  client: KafkaClient,
  { kind, name }: NamedEntity,
): Promise<Entity[] | undefined> {
  if (kind === 'user' || kind === 'client' || kind === 'ip') return undefined;
  if (name === null && WITHOUT_DEFAULT.includes(kind))
    throw new UsageError(`--entity-default must not be specified with ${kind}s`);
  if (kind.startsWith('broker') && name && !/^\d+$/.test(name))
    throw new UsageError(`"${name}" is not a broker's id`);
  return findEntities(client, kind, name === null ? '' : name);
}

async function alter(
  target: Target,
  entities: [NamedEntity, ...NamedEntity[]],
  changes: ReadonlyMap<string, string | null>,
): Promise<void> {
  const credentials = parseCredentialChanges(entities, changes);
  if (credentials && target.zookeeper !== undefined) {
    const { storeCredentials } = await import('./zookeeper-users.ts');
    if (await storeCredentials(target.zookeeper, credentials, DEFAULT_WAIT_MS)) return;
  }
  await withCluster(target, async (client) => {
    if (credentials) return alterCredentials(client, credentials);
    const [entity] = (await findConfigured(client, entities[0])) ?? [];
    return entity ? alterConfigs(client, entity, changes) : alterClientQuotas(client, entities, changes);
  });
}

async function describe(
  client: KafkaClient,
  entities: [NamedEntity, ...NamedEntity[]],
  isAll: boolean,
): Promise<void> {
  const [{ kind, name: wanted }] = entities;
  if (
    kind === 'topic' &&
    wanted &&
    (await client.metadata([wanted])).topics[0]?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  )
    return print([`The topic '${wanted}' doesn't exist and doesn't have dynamic config.`]);
  const found = await findConfigured(client, entities[0]);
  if (!found) return print(await describeClientConfigs(client, entities));
  if (kind === 'broker' && wanted === undefined) found.push({ type: 'broker', name: '' });
  for (const entity of found) {
    const { type, name } = entity;
    const shown = (await describeConfigs(client, entity, true)).filter(
      ({ isOverride }) => isAll || isOverride,
    );
    await print([
      name === ''
        ? `Default configs for ${type}s in the cluster are:`
        : `${isAll ? 'All' : 'Dynamic'} configs for ${type} ${name} are:`,
      ...shown.map(format),
    ]);
  }
}

function format({ name, value, isSensitive, synonyms = [] }: Config): string {
  const sources = synonyms.map((synonym) => `${synonym.source}:${synonym.name}=${synonym.value ?? 'null'}`);
  return `  ${name}=${value ?? 'null'} sensitive=${isSensitive} synonyms={${sources.join(', ')}}`;
}
