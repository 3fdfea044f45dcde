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

/** Leaves out the names that only a filter may use. */
type Concrete<Codes extends readonly string[]> = Exclude<Codes[number], 'Unknown' | 'Any' | 'Match'>;

export type ResourceType = Concrete<typeof ACL_RESOURCE_TYPE_CODES>;
export type PatternType = Concrete<typeof ACL_PATTERN_TYPE_CODES>;
export type PermissionType = Concrete<typeof ACL_PERMISSION_TYPE_CODES>;
export type AclOperation = Concrete<typeof ACL_OPERATION_CODES>;

/** The name of the one resource of type Cluster. */
export const CLUSTER_RESOURCE_NAME = 'kafka-cluster';
