import { Connection } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import {
  ACL_OPERATION_CODES,
  ACL_RESOURCE_TYPE_CODES,
  CLUSTER_RESOURCE_NAME,
  CreateAclsApi,
  DeleteAclsApi,
  errorName,
} from '@odradek/protocol';
import { expect } from 'vitest';

export const AUTHORIZER = { 'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer' };
const [ANY, LITERAL, ALLOW] = [1, 3, 3];
export const ANY_ACL = {
  resourceTypeFilter: ANY,
  resourceNameFilter: null,
  patternTypeFilter: ANY,
  principalFilter: null,
  hostFilter: null,
  operation: ANY,
  permissionType: ANY,
};

/** A user's password is its name. */
export function open(address: string, username?: string): Promise<Connection> {
  const sasl = username === undefined ? undefined : { mechanism: 'PLAIN', username, password: username };
  return Connection.open(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    parseAddress(address),
    { sasl },
  );
}

/** A permission is written `Read Topic orders`, or `Alter Cluster`. */
export function creationOf(user: string, permission: string) {
  const [operation, resourceType, resourceName = CLUSTER_RESOURCE_NAME] = permission.split(' ');
  return {
    resourceType: ACL_RESOURCE_TYPE_CODES.indexOf(resourceType),
    resourceName,
    resourcePatternType: LITERAL,
    principal: `User:${user}`,
    host: '*',
    operation: ACL_OPERATION_CODES.indexOf(operation),
    permissionType: ALLOW,
  };
}

/** Afterwards the user has these permissions and no other. */
export async function grantOnly(
  admin: Connection,
  user: string,
  permissions: readonly string[],
): Promise<void> {
  const deleted = await admin.send(DeleteAclsApi, {
    filters: [{ ...ANY_ACL, principalFilter: `User:${user}` }],
  });
  const created = await admin.send(CreateAclsApi, {
    creations: permissions.map((each) => creationOf(user, each)),
  });
  expect(errorsIn([deleted, created])).toEqual([]);
}

/** The different errors at any depth of a response. */
export function errorsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return [];
  const names = Object.entries(value).flatMap(([key, inner]) =>
    /^(partitionE|e)rrorCode$/.test(key) && inner !== 0 ? [errorName(inner)] : errorsIn(inner),
  );
  return [...new Set(names)].sort();
}
