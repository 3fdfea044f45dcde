import { type KafkaClient, throwIfError } from '@odradek/client';
import type { AclFilter } from '@odradek/metadata';
import {
  ACL_OPERATION_CODES,
  ACL_PATTERN_TYPE_CODES,
  ACL_PERMISSION_TYPE_CODES,
  ACL_RESOURCE_TYPE_CODES,
  CreateAclsApi,
  DeleteAclsApi,
  DescribeAclsApi,
  type RequestOf,
} from '@odradek/protocol';
import { compareText } from '../common/cluster.ts';
import { plural, report, table, throwIfAnyFailed } from '../common/output.ts';
import { exactlyOne } from '../common/usage.ts';
import type { AclsOptions } from './command.ts';
import { type Action, selectAcls } from './selection.ts';

interface AclOnWire {
  readonly resourceType: number;
  readonly resourceName: string;
  readonly patternType: number;
  readonly principal: string;
  readonly host: string;
  readonly operation: number;
  readonly permissionType: number;
}

export type Acl = Record<keyof AclOnWire, string | undefined>;

/** Is told of the ACLs that were listed, added or removed, before any failure among them is thrown. */
type Print = (acls: readonly AclOnWire[]) => Promise<void>;

const VERBS = { list: undefined, add: 'Added', remove: 'Removed' };

export function run(client: KafkaClient, options: AclsOptions): Promise<void> {
  return manageAcls(client, options, (acls, action) => printTable(options, acls, VERBS[action]));
}

export async function manageAcls(
  client: KafkaClient,
  options: AclsOptions,
  print: (acls: readonly Acl[], action: Action) => Promise<void>,
): Promise<void> {
  const action = exactlyOne(options, ['list', 'add', 'remove']);
  const filters = selectAcls(options, action).map(filterOnWire);
  await { list, add, remove }[action](client, filters, (acls) => print(distinctAcls(acls), action));
}

type Filter = RequestOf<typeof DescribeAclsApi>;

async function list(client: KafkaClient, filters: readonly Filter[], print: Print): Promise<void> {
  const found: AclOnWire[][] = [];
  for (const filter of filters) {
    const response = await client.sendToAny(DescribeAclsApi, filter);
    throwIfError(response, 'Listing ACLs');
    found.push(
      response.resources.flatMap(({ acls, ...pattern }) => acls.map((entry) => ({ ...pattern, ...entry }))),
    );
  }
  await print(found.flat());
}

async function add(client: KafkaClient, filters: readonly Filter[], print: Print): Promise<void> {
  const acls = filters.map((filter) => ({
    resourceType: filter.resourceTypeFilter,
    resourceName: filter.resourceNameFilter ?? '',
    patternType: filter.patternTypeFilter,
    principal: filter.principalFilter ?? '',
    host: filter.hostFilter ?? '',
    operation: filter.operation,
    permissionType: filter.permissionType,
  }));
  const creations = acls.map((acl) => ({ ...acl, resourcePatternType: acl.patternType }));
  const { results } = await client.sendToAny(CreateAclsApi, { creations });
  const added = acls.filter((_, index) => results[index]?.errorCode === 0);
  if (added.length > 0) await print(added);
  throwFailures(results, 'Adding ACLs');
}

async function remove(client: KafkaClient, filters: readonly Filter[], print: Print): Promise<void> {
  const { filterResults } = await client.sendToAny(DeleteAclsApi, { filters });
  const matches = filterResults.flatMap(({ matchingAcls }) => matchingAcls);
  if (filterResults.some(({ errorCode }) => errorCode === 0)) {
    await print(matches.filter(({ errorCode }) => errorCode === 0));
  }
  throwFailures([...filterResults, ...matches], 'Removing ACLs');
}

/** One refusal usually hits every ACL of a request, and is told once. */
function throwFailures(
  results: readonly { errorCode: number; errorMessage: string | null }[],
  subject: string,
): void {
  const distinct = new Map(results.map((result) => [`${result.errorCode} ${result.errorMessage}`, result]));
  throwIfAnyFailed(Array.from(distinct.values(), (result) => ({ ...result, subject })));
}

function distinctAcls(acls: readonly AclOnWire[]): Acl[] {
  const named = acls.map((acl) => ({
    resourceType: ACL_RESOURCE_TYPE_CODES[acl.resourceType],
    resourceName: acl.resourceName,
    patternType: ACL_PATTERN_TYPE_CODES[acl.patternType],
    principal: acl.principal,
    host: acl.host,
    operation: ACL_OPERATION_CODES[acl.operation],
    permissionType: ACL_PERMISSION_TYPE_CODES[acl.permissionType],
  }));
  const distinct = new Map(named.map((acl) => [JSON.stringify(acl), acl]));
  return [...distinct].sort(([left], [right]) => compareText(left, right)).map(([, acl]) => acl);
}

function printTable(options: AclsOptions, rows: readonly Acl[], verb: string | undefined): Promise<void> {
  const lines = table(rows, {
    RESOURCE: ({ resourceType }) => resourceType,
    NAME: ({ resourceName }) => resourceName,
    PATTERN: ({ patternType }) => patternType,
    PRINCIPAL: ({ principal }) => principal,
    HOST: ({ host }) => host,
    OPERATION: ({ operation }) => operation,
    PERMISSION: ({ permissionType }) => permissionType,
  });
  return report(options, rows, verb ? [`${verb} ${plural(rows.length, 'ACL')}.`, ...lines] : lines);
}

function filterOnWire(filter: AclFilter): Filter {
  return {
    resourceTypeFilter: ACL_RESOURCE_TYPE_CODES.indexOf(filter.resourceType),
    resourceNameFilter: filter.resourceName,
    patternTypeFilter: ACL_PATTERN_TYPE_CODES.indexOf(filter.patternType),
    principalFilter: filter.principal,
    hostFilter: filter.host,
    operation: ACL_OPERATION_CODES.indexOf(filter.operation),
    permissionType: ACL_PERMISSION_TYPE_CODES.indexOf(filter.permissionType),
  };
}
