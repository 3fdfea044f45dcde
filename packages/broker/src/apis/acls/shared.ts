// What the three ACL APIs share: from the codes on the wire to checked values, and back.
import {
  type Acl,
  type AclEntry,
  type AclFilter,
  type AclTable,
  isPrincipal,
  type ResourcePattern,
} from '@odradek/metadata';
import { parseHostPattern } from '@odradek/platform';
import {
  ACL_OPERATION_CODES,
  ACL_OPERATIONS,
  ACL_PATTERN_TYPE_CODES,
  ACL_PERMISSION_TYPE_CODES,
  ACL_RESOURCE_TYPE_CODES,
  CLUSTER_RESOURCE_NAME,
  type CreateAclsApi,
  type DescribeAclsApi,
  ErrorCode,
  KafkaError,
  PATTERN_TYPES,
  PERMISSION_TYPES,
  type RequestOf,
  RESOURCE_TYPES,
} from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';

/** Of a resource's name, a principal or a host. */
const MAX_NAME_BYTES = 1024;

type Creation = RequestOf<typeof CreateAclsApi>['creations'][number];

/** Throws a KafkaError if this broker cannot work with ACLs. */
export function requireAcls({ authorizer, metadataCache }: BrokerServices): AclTable {
  if (!authorizer)
    throw new KafkaError(ErrorCode.SECURITY_DISABLED, 'No Authorizer is configured on the broker');
  return metadataCache.acls;
}

export function requireAtMost(max: number, count: number, what: string): void {
  if (count > max)
    throw new KafkaError(ErrorCode.POLICY_VIOLATION, `One request can have at most ${max} ${what}`);
}

/** Throws a KafkaError that says what is wrong. */
export function aclOf(creation: Creation): Acl {
  const { resourceName, principal, host } = creation;
  const resourceType = among(RESOURCE_TYPES, ACL_RESOURCE_TYPE_CODES[creation.resourceType], 'resource type');
  const patternType = among(
    PATTERN_TYPES,
    ACL_PATTERN_TYPE_CODES[creation.resourcePatternType],
    'pattern type',
  );
  const operation = among(ACL_OPERATIONS, ACL_OPERATION_CODES[creation.operation], 'operation');
  const permissionType = among(
    PERMISSION_TYPES,
    ACL_PERMISSION_TYPE_CODES[creation.permissionType],
    'permission type',
  );
  for (const [what, text] of Object.entries({ 'resource name': resourceName, principal, host })) {
    if (text === '' || Buffer.byteLength(text) > MAX_NAME_BYTES) {
      throw invalid(`The ${what} of an ACL must have 1 to ${MAX_NAME_BYTES} bytes`);
    }
  }
  if (resourceType === 'Cluster' && resourceName !== CLUSTER_RESOURCE_NAME) {
    throw invalid(`The only valid name for the CLUSTER resource is ${CLUSTER_RESOURCE_NAME}`);
  }
  if (!isPrincipal(principal)) throw invalid('A principal is a type and a name, such as User:alice');
  if (host.includes('/') && !parseHostPattern(host)) {
    throw invalid(`Invalid CIDR notation '${host}': a range is written like 10.0.0.0/8 or 2001:db8::/32`);
  }
  return { resourceType, patternType, resourceName, principal, host, operation, permissionType };
}

/** Throws a KafkaError that says what is wrong. */
export function filterOf(filter: RequestOf<typeof DescribeAclsApi>): AclFilter {
  return {
    resourceType: among(
      ['Any', ...RESOURCE_TYPES],
      ACL_RESOURCE_TYPE_CODES[filter.resourceTypeFilter],
      'resource type',
    ),
    patternType: among(
      ['Any', 'Match', ...PATTERN_TYPES],
      ACL_PATTERN_TYPE_CODES[filter.patternTypeFilter],
      'pattern type',
    ),
    resourceName: filter.resourceNameFilter,
    principal: filter.principalFilter,
    host: filter.hostFilter,
    operation: among(['Any', ...ACL_OPERATIONS], ACL_OPERATION_CODES[filter.operation], 'operation'),
    permissionType: among(
      ['Any', ...PERMISSION_TYPES],
      ACL_PERMISSION_TYPE_CODES[filter.permissionType],
      'permission type',
    ),
  };
}

export function patternOnWire({ resourceType, patternType, resourceName }: ResourcePattern): {
  resourceType: number;
  patternType: number;
  resourceName: string;
} {
  return {
    resourceType: ACL_RESOURCE_TYPE_CODES.indexOf(resourceType),
    patternType: ACL_PATTERN_TYPE_CODES.indexOf(patternType),
    resourceName,
  };
}

export function entryOnWire({
  principal,
  host,
  operation,
  permissionType,
}: AclEntry): Pick<Creation, keyof AclEntry> {
  return {
    principal,
    host,
    operation: ACL_OPERATION_CODES.indexOf(operation),
    permissionType: ACL_PERMISSION_TYPE_CODES.indexOf(permissionType),
  };
}

function among<const Name extends string>(
  valid: readonly Name[],
  name: string | undefined,
  what: string,
): Name {
  const found = valid.find((each) => each === name);
  if (found === undefined) throw invalid(`The ${what} must be one of ${valid.join(', ')}`);
  return found;
}

function invalid(message: string): KafkaError {
  return new KafkaError(ErrorCode.INVALID_REQUEST, message);
}
