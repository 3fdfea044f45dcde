import { type Acl, OPEN_ACL } from './acl.ts';
import type { Operation } from './znode.ts';

/** ZooKeeper's default `jute.maxbuffer`. A longer request makes the server drop the connection. */
export const MAX_REQUEST_BYTES = 1_048_575;

/** The request's header, and the marker that ends a multi. */
const MULTI_OVERHEAD_BYTES = 8 + 9;

/** An operation's header, its length prefixes, and its version or its flags and the length of its ACL. */
const OVERHEAD_BYTES = { create: 9 + 8 + 4 + 4, setData: 9 + 8 + 4, remove: 9 + 4 + 4, check: 9 + 4 + 4 };

function aclBytes(acl: Acl): number {
  return acl.reduce((sum, { scheme, id }) => sum + 12 + Buffer.byteLength(scheme + id), 0);
}

/** On the wire, before the client adds a chroot or an ACL. */
export function operationBytes(operation: Operation): number {
  const data = 'data' in operation ? (operation.data ?? '') : '';
  const acl = operation.type === 'create' ? aclBytes(operation.acl ?? OPEN_ACL) : 0;
  return OVERHEAD_BYTES[operation.type] + acl + Buffer.byteLength(operation.path) + Buffer.byteLength(data);
}

export function multiBytes(operations: readonly Operation[]): number {
  return operations.reduce((sum, operation) => sum + operationBytes(operation), MULTI_OVERHEAD_BYTES);
}
