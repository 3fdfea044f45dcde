import { type KafkaClient, throwIfError } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { ConfigResourceType, ListConfigResourcesApi } from '@odradek/protocol';
import { liveBrokerIds, topicsOf } from '../common/cluster.ts';
import { alterConfigs, type Config, describeConfigs, type Entity, entityLabel } from '../common/configs.ts';
import { paragraphs, report, table } from '../common/output.ts';
import { checkFlagsFit, commaList, exactlyOne, UsageError } from '../common/usage.ts';
import type { ConfigsOptions } from './command.ts';
import { parseConfigList } from './config-list.ts';

export async function run(client: KafkaClient, options: ConfigsOptions): Promise<void> {
  const action = exactlyOne(options, ['describe', 'alter']);
  checkFlagsFit(options, action, {
    all: ['describe'],
    addConfig: ['alter'],
    addConfigFile: ['alter'],
    deleteConfig: ['alter'],
  });
  const { type, name } = selection(options);
  if (type === 'broker' && name && !/^\d+$/.test(name))
    throw new UsageError(`"${name}" is not a broker's id`);
  if (action === 'describe') return describe(client, await findEntities(client, type, name), options);

  if (name === undefined) throw new UsageError('--alter needs --entity-name or --entity-default');
  const changes = await parseChanges(options);
  await findEntities(client, type, name);
  await alterConfigs(client, { type, name }, changes);
  return report(options, { type, name, changes: Object.fromEntries(changes) }, [
    `Updated ${entityLabel({ type, name })}.`,
  ]);
}

/** Without a name, it selects all the entities of the type. */
function selection(options: ConfigsOptions): { type: Entity['type']; name: string | undefined } {
  const flag = exactlyOne(options, ['topic', 'group', 'broker', 'brokerDefaults', 'entityType']);
  checkFlagsFit(options, flag, { entityName: ['entityType'], entityDefault: ['entityType'] });
  const type =
    (['topic', 'group'] as const).find((each) => flag === each || options.entityType === `${each}s`) ??
    'broker';
  const name = options.topic ?? options.group ?? options.broker ?? options.entityName;
  // An unset shell variable must not turn a change to one broker into a change to all.
  if (name === '') throw new UsageError(`the ${type} is not named`);
  if (!options.brokerDefaults && !options.entityDefault) return { type, name };
  if (type !== 'broker' || name !== undefined)
    throw new UsageError('--entity-default is for brokers, and takes no name');
  return { type, name: '' };
}

export async function findEntities(
  client: KafkaClient,
  type: Entity['type'],
  name: string | undefined,
): Promise<Entity[]> {
  if (name === '' || (type === 'group' && name !== undefined)) return [{ type, name }];
  if (type === 'group') {
    const listed = await client.sendToAny(ListConfigResourcesApi, {
      resourceTypes: [ConfigResourceType.GROUP],
    });
    throwIfError(listed, 'The groups that have configs');
    return listed.configResources
      .map(({ resourceName }) => resourceName)
      .sort()
      .map((found) => ({ type, name: found }));
  }
  const names =
    type === 'topic'
      ? topicsOf(await client.metadata(name === undefined ? undefined : [name])).map((topic) => topic.name)
      : (await liveBrokerIds(client, name === undefined ? undefined : [Number(name)])).map(String);
  return names.map((found) => ({ type, name: found }));
}

async function describe(
  client: KafkaClient,
  entities: readonly Entity[],
  options: ConfigsOptions,
): Promise<void> {
  const described: (Entity & { configs: Config[] })[] = [];
  for (const entity of entities) {
    const configs = await describeConfigs(client, entity);
    described.push({ ...entity, configs: configs.filter(({ isOverride }) => options.all ?? isOverride) });
  }
  const blocks = described.map(({ configs, ...entity }) => [
    `${options.all ? 'All configs of' : 'Configs set on'} ${entityLabel(entity)}:${configs.length > 0 ? '' : ' none'}`,
    ...table(configs, {
      NAME: ({ name }) => name,
      VALUE: ({ value, isSensitive }) => (isSensitive ? '(hidden)' : value),
      SOURCE: ({ source }) => source,
    }).map((line) => `  ${line}`),
  ]);
  await report(options, described, paragraphs(blocks));
}

export async function parseChanges({
  addConfig = [],
  addConfigFile,
  deleteConfig = [],
}: Pick<ConfigsOptions, 'addConfig' | 'addConfigFile' | 'deleteConfig'>): Promise<
  Map<string, string | null>
> {
  const fromFile = addConfigFile === undefined ? [] : await readConfigFile(addConfigFile);
  const changes = new Map<string, string | null>([...fromFile, ...addConfig.flatMap(parseConfigList)]);
  for (const key of new Set(deleteConfig.flatMap(commaList))) {
    if (changes.has(key)) throw new UsageError(`${key} is both added and deleted`);
    changes.set(key, null);
  }
  if (changes.size === 0)
    throw new UsageError('--alter needs --add-config, --add-config-file or --delete-config');
  return changes;
}

async function readConfigFile(path: string): Promise<[string, string][]> {
  const { readProperties } = await import('../common/command-config.ts');
  const entries = [...(await readProperties(path))];
  if (entries.length === 0) throw new UserError(`${path} sets no config`);
  if (entries.flat().some((text) => Buffer.byteLength(text) > 32_767))
    throw new UserError(`${path} has a line that is too long to send`);
  return entries.map(([key, value]) => [key, value.trim()]);
}
