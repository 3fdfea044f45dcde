import assert from 'node:assert/strict';
import { CreateAclsApi, DeleteAclsApi, DescribeAclsApi } from '@odradek/protocol';
import type { Session } from './session.ts';

// The numbers on the wire. In each of these, 0 is unknown and 1 is any.
export const Resource = { TOPIC: 2, GROUP: 3, CLUSTER: 4, TRANSACTIONAL_ID: 5, DELEGATION_TOKEN: 6, USER: 7 };
export const Pattern = { MATCH: 2, LITERAL: 3, PREFIXED: 4 };
export const Operation = { ALL: 2, READ: 3, WRITE: 4, CREATE: 5, DESCRIBE: 8, DESCRIBE_CONFIGS: 10 };
export const Permission = { DENY: 2, ALLOW: 3 };

export const acl = (resourceName: string, fields = {}) => ({
  resourceType: Resource.TOPIC,
  resourceName,
  resourcePatternType: Pattern.LITERAL,
  principal: 'User:guest',
  host: '*',
  operation: Operation.READ,
  permissionType: Permission.ALLOW,
  ...fields,
});

export const aclFilter = (fields = {}) => ({
  resourceTypeFilter: 1,
  resourceNameFilter: null,
  patternTypeFilter: 1,
  principalFilter: null,
  hostFilter: null,
  operation: 1,
  permissionType: 1,
  ...fields,
});

export function untilAclCount(session: Session, count: number) {
  return session.until(
    DescribeAclsApi,
    aclFilter(),
    ({ resources }) => resources.flatMap(({ acls }) => acls).length === count,
  );
}

/** Leaves the cluster with exactly these ACLs. */
export async function replaceAcls(session: Session, creations: ReturnType<typeof acl>[]) {
  await session.send(DeleteAclsApi, { filters: [aclFilter()] });
  await untilAclCount(session, 0);
  if (creations.length === 0) return;
  const { results } = await session.send(CreateAclsApi, { creations });
  assert(results.every(({ errorCode }) => errorCode === 0));
  await untilAclCount(session, creations.length);
}
