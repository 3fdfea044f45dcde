import { type KafkaClient, throwIfError } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { AlterClientQuotasApi, DescribeClientQuotasApi, QuotaMatchType } from '@odradek/protocol';
import { sendToController } from '../common/cluster.ts';
import { report, table } from '../common/output.ts';
import { checkFlagsFit, exactlyOne, flagName, splitAssignment, UsageError } from '../common/usage.ts';
import type { QuotasOptions } from './command.ts';

const ENTITY_FLAGS = [
  ['user', 'user', 'defaultUser'],
  ['client-id', 'clientId', 'defaultClientId'],
  ['ip', 'ip', 'defaultIp'],
] as const;

export type Entity = readonly { readonly entityType: string; readonly entityName: string | null }[];

export async function run(client: KafkaClient, options: QuotasOptions): Promise<void> {
  const action = exactlyOne(options, ['describe', 'alter']);
  checkFlagsFit(options, action, { set: ['alter'], delete: ['alter'] });
  if (options.user?.startsWith('User:'))
    throw new UsageError('--user takes a name without "User:", which only ACLs add');
  const entity = ENTITY_FLAGS.flatMap(([entityType, named, byDefault]) => {
    if (options[named] !== undefined && options[byDefault])
      throw new UsageError(`${flagName(named)} cannot be used with ${flagName(byDefault)}`);
    const entityName = options[byDefault] ? null : options[named];
    return entityName === undefined ? [] : [{ entityType, entityName }];
  });
  if (action === 'alter') return alter(client, entity, options);

  const rows = await describeQuotas(client, entity, false);
  const lines = table(rows, {
    ENTITY: (row) => nameOf(row.entity),
    QUOTA: ({ quota }) => quota,
    VALUE: ({ value }) => value,
  });
  await report(options, rows, lines.length > 0 ? lines : ['No such quota is set.']);
}

async function alter(client: KafkaClient, entity: Entity, options: QuotasOptions): Promise<void> {
  const { set = [], delete: deleted = [] } = options;
  if (entity.length === 0)
    throw new UsageError('--alter needs --user, --client-id, --ip or the default of one');
  if (set.length + deleted.length === 0) throw new UsageError('--alter needs --set or --delete');
  const values = await alterQuotas(
    client,
    entity,
    set.map((text) => splitAssignment(text, '--set')),
    deleted,
  );
  await report(options, { entity, set: values, deleted }, [`Changed the quotas of ${nameOf(entity)}.`]);
}

/** Returns what it has set. */
export async function alterQuotas(
  client: KafkaClient,
  entity: Entity,
  set: readonly (readonly [key: string, value: string])[],
  deleted: readonly string[],
): Promise<{ key: string; value: number }[]> {
  const values = set.map(([key, value]) => {
    if (!/^\s*\d+(\.\d+)?(e\d+)?\s*$/i.test(value))
      throw new UsageError(`${key} takes a number above 0, with no unit, not "${value}"`);
    return { key, value: Number(value) };
  });
  // A broker takes the removal of a mistyped quota for a success.
  const current = deleted.length > 0 ? await describeQuotas(client, entity, true) : [];
  const missing = deleted.find((key) => !current.some(({ quota }) => quota === key));
  if (missing !== undefined) throw new UserError(`No ${missing} is set for ${nameOf(entity)}`);

  const ops = [...values, ...deleted.map((key) => ({ key, remove: true }))];
  const { entries } = await sendToController(client, AlterClientQuotasApi, { entries: [{ entity, ops }] });
  throwIfError(entries[0], `The quotas of ${nameOf(entity)}`);
  return values;
}

export async function describeQuotas(
  client: KafkaClient,
  filter: Entity,
  strict: boolean,
): Promise<{ entity: Entity; quota: string; value: number }[]> {
  const components = filter.map(({ entityType, entityName: match }) => ({
    entityType,
    match,
    matchType: match === null ? QuotaMatchType.DEFAULT : QuotaMatchType.EXACT,
  }));
  const response = await client.sendToAny(DescribeClientQuotasApi, { components, strict });
  throwIfError(response, 'Listing quotas');
  return (response.entries ?? [])
    .flatMap(({ entity, values }) => values.map(({ key, value }) => ({ entity, quota: key, value })))
    .sort((a, b) => nameOf(a.entity).localeCompare(nameOf(b.entity)) || a.quota.localeCompare(b.quota));
}

function nameOf(entity: Entity): string {
  return entity
    .map(({ entityType, entityName }) =>
      entityName === null ? `the default ${entityType}` : `${entityType} ${entityName}`,
    )
    .join(' and ');
}
