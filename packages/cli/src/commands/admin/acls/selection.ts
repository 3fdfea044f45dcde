// What the flags of `odradek acls` mean, which is what they mean to kafka-acls.sh.
import { type AclFilter, isPrincipal, WILDCARD } from '@odradek/metadata';
import { parseHostPattern } from '@odradek/platform';
import {
  ACL_OPERATIONS,
  type AclOperation,
  CLUSTER_RESOURCE_NAME,
  PATTERN_TYPES,
  type PermissionType,
  RESOURCE_OPERATIONS,
} from '@odradek/protocol';
import { checkFlagsFit, flagName, required, UsageError } from '../common/usage.ts';
import type { AclsOptions } from './command.ts';

export type Action = 'list' | 'add' | 'remove';

interface Resource extends Pick<AclFilter, 'patternType'> {
  readonly resourceType: keyof typeof RESOURCE_OPERATIONS;
  readonly resourceName: string;
}

const CLUSTER: Resource = {
  resourceType: 'Cluster',
  patternType: 'Literal',
  resourceName: CLUSTER_RESOURCE_NAME,
};
const ANY_RESOURCE = { resourceType: 'Any', patternType: 'Any', resourceName: null } as const;
const ANY_ENTRY = { principal: null, host: null, operation: 'Any', permissionType: 'Any' } as const;
const CHANGES = ['add', 'remove'] as const;

const ROLES: Record<'producer' | 'consumer', Partial<Record<Resource['resourceType'], AclOperation[]>>> = {
  producer: { Topic: ['Write', 'Describe', 'Create'], TransactionalId: ['Write', 'Describe'] },
  consumer: { Topic: ['Read', 'Describe'], Group: ['Read'] },
};

/** The filters to list or remove by. For --add each of them names exactly one ACL. */
export function selectAcls(options: AclsOptions, action: Action): AclFilter[] {
  checkFlagsFit(options, action, {
    principal: ['list'],
    allowPrincipal: CHANGES,
    denyPrincipal: CHANGES,
    allowHost: CHANGES,
    denyHost: CHANGES,
    operation: CHANGES,
    producer: CHANGES,
    consumer: CHANGES,
    idempotent: CHANGES,
    force: CHANGES,
  });
  const resources = resourcesOf(options, action);
  if (action === 'list') {
    const principals = options.principal?.map(checkedPrincipal) ?? [null];
    return (resources.length > 0 ? resources : [anyResource(options)]).flatMap((resource) =>
      principals.map((principal) => ({ ...resource, ...ANY_ENTRY, principal })),
    );
  }
  if (resources.length === 0) throw new UsageError('give --topic, --group, --transactional-id or --cluster');
  const grantees = [...granteesOf(options, 'Allow', action), ...granteesOf(options, 'Deny', action)];
  if (grantees.length > 0) {
    return operationsOf(resources, options).flatMap((each) =>
      grantees.map((grantee) => ({ ...each, ...grantee })),
    );
  }
  if (action === 'add' || options.operation || options.producer || options.consumer) {
    throw new UsageError('give --allow-principal or --deny-principal');
  }
  if (!options.force) throw new UsageError('to remove every ACL of these resources, add --force');
  return resources.map((resource) => ({ ...resource, ...ANY_ENTRY }));
}

function anyResource({ resourcePatternType }: AclsOptions): Pick<AclFilter, keyof Resource> {
  return { ...ANY_RESOURCE, patternType: patternTypeOf(resourcePatternType ?? 'Any', 'list') };
}

function patternTypeOf(text: string, action: Action): AclFilter['patternType'] {
  return choose(
    text,
    action === 'add' ? PATTERN_TYPES : [...PATTERN_TYPES, 'Any', 'Match'],
    '--resource-pattern-type',
  );
}

function resourcesOf(options: AclsOptions, action: Action): Resource[] {
  const patternType = patternTypeOf(options.resourcePatternType ?? 'Literal', action);
  const named = (resourceType: Resource['resourceType'], names: readonly string[] = []): Resource[] =>
    names.map((resourceName) => {
      if (resourceName === '') throw new UsageError(`a ${resourceType} is not named`);
      return { resourceType, patternType, resourceName };
    });
  return [
    ...named('Topic', options.topic),
    ...named('Group', options.group),
    ...named('TransactionalId', options.transactionalId),
    ...(options.cluster ? [CLUSTER] : []),
  ];
}

function granteesOf(
  options: AclsOptions,
  permissionType: PermissionType,
  action: Action,
): Pick<AclFilter, 'principal' | 'host' | 'permissionType'>[] {
  const [principalKey, hostKey] =
    permissionType === 'Allow'
      ? (['allowPrincipal', 'allowHost'] as const)
      : (['denyPrincipal', 'denyHost'] as const);
  if (options[hostKey]) required(options, principalKey, hostKey);
  const hosts = options[hostKey] ?? [WILDCARD];
  // A host name would be stored, and never match.
  const unusable = hosts.find((host) => host !== WILDCARD && !parseHostPattern(host));
  if (action === 'add' && unusable !== undefined) {
    throw new UsageError(
      `${flagName(hostKey)} takes an IP address, a range such as 10.0.0.0/8, or '*', not "${unusable}"`,
    );
  }
  return (options[principalKey] ?? [])
    .map(checkedPrincipal)
    .flatMap((principal) => hosts.map((host) => ({ principal, host, permissionType })));
}

function operationsOf(
  resources: readonly Resource[],
  options: AclsOptions,
): (Resource & { operation: AclOperation })[] {
  const roles = (['producer', 'consumer'] as const).filter((role) => options[role]);
  if (options.idempotent) required(options, 'producer', 'idempotent');
  for (const role of roles) {
    checkFlagsFit(options, role, { operation: [], denyPrincipal: [], cluster: [] });
    required(options, 'topic', role);
  }
  if (options.consumer) required(options, 'group', 'consumer');
  const given = (options.operation ?? ['All']).map((text) => choose(text, ACL_OPERATIONS, '--operation'));

  const selected = resources.flatMap((resource) => {
    const { resourceType } = resource;
    const operations = roles.length > 0 ? roles.flatMap((role) => ROLES[role][resourceType] ?? []) : given;
    if (operations.length === 0) throw new UsageError(`--${roles.join()} has no use for a ${resourceType}`);
    const valid: readonly AclOperation[] = ['All', ...RESOURCE_OPERATIONS[resourceType]];
    if (operations.some((operation) => !valid.includes(operation))) {
      throw new UsageError(`the operations on a ${resourceType} are ${valid.join(', ')}`);
    }
    return [...new Set(operations)].map((operation) => ({ ...resource, operation }));
  });
  return options.idempotent ? [...selected, { ...CLUSTER, operation: 'IdempotentWrite' }] : selected;
}

function checkedPrincipal(text: string): string {
  if (!isPrincipal(text))
    throw new UsageError(`a principal is a type and a name, such as User:alice, not "${text}"`);
  return text;
}

/** Takes DescribeConfigs, describeconfigs and DESCRIBE_CONFIGS alike. */
function choose<const Name extends string>(text: string, names: readonly Name[], flag: string): Name {
  const name = names.find((each) => each.toLowerCase() === text.replaceAll('_', '').toLowerCase());
  if (name === undefined) throw new UsageError(`${flag} takes one of ${names.join(', ')}, not "${text}"`);
  return name;
}
