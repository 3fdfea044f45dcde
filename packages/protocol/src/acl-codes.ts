// The enumerations of the ACL APIs. A name's place in its list is its code on the wire.
export const ACL_RESOURCE_TYPE_CODES = [
  'Unknown',
  'Any',
  'Topic',
  'Group',
  'Cluster',
  'TransactionalId',
  'DelegationToken',
  'User',
] as const;

export const ACL_PATTERN_TYPE_CODES = ['Unknown', 'Any', 'Match', 'Literal', 'Prefixed'] as const;

export const ACL_PERMISSION_TYPE_CODES = ['Unknown', 'Any', 'Deny', 'Allow'] as const;

export const ACL_OPERATION_CODES = [
  'Unknown',
  'Any',
  'All',
  'Read',
  'Write',
  'Create',
  'Delete',
  'Alter',
  'Describe',
  'ClusterAction',
  'DescribeConfigs',
  'AlterConfigs',
  'IdempotentWrite',
  'CreateTokens',
  'DescribeTokens',
] as const;

type Concrete<Name> = Exclude<Name, 'Unknown' | 'Any' | 'Match'>;

/** Leaves out the names that no ACL can have. */
function concrete<Name extends string>(names: readonly Name[]): readonly Concrete<Name>[] {
  return names.filter((name): name is Concrete<Name> => !['Unknown', 'Any', 'Match'].includes(name));
}

export const RESOURCE_TYPES = concrete(ACL_RESOURCE_TYPE_CODES);
export const PATTERN_TYPES = concrete(ACL_PATTERN_TYPE_CODES);
export const PERMISSION_TYPES = concrete(ACL_PERMISSION_TYPE_CODES);
export const ACL_OPERATIONS = concrete(ACL_OPERATION_CODES);

export type ResourceType = (typeof RESOURCE_TYPES)[number];
export type PatternType = (typeof PATTERN_TYPES)[number];
export type PermissionType = (typeof PERMISSION_TYPES)[number];
export type AclOperation = (typeof ACL_OPERATIONS)[number];

const ADMIN_OPERATIONS = ['Create', 'Alter', 'Describe', 'DescribeConfigs', 'AlterConfigs'] as const;

/** What can be done to each type of resource that some API acts on. */
export const RESOURCE_OPERATIONS: Readonly<
  Record<'Topic' | 'Group' | 'TransactionalId' | 'Cluster', readonly AclOperation[]>
> = {
  Topic: [...ADMIN_OPERATIONS, 'Read', 'Write', 'Delete'],
  Group: ['Read', 'Delete', 'Describe', 'DescribeConfigs', 'AlterConfigs'],
  TransactionalId: ['Write', 'Describe'],
  Cluster: [...ADMIN_OPERATIONS, 'ClusterAction', 'IdempotentWrite'],
};

/** The name of the one resource of type Cluster. */
export const CLUSTER_RESOURCE_NAME = 'kafka-cluster';
