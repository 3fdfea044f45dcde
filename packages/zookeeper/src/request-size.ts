import type { Operation } from './znode.ts';

/** ZooKeeper's default `jute.maxbuffer`. A longer request makes the server drop the connection. */
export const MAX_REQUEST_BYTES = 1_048_575;

/** The request's header, and the marker that ends a multi. */
const MULTI_OVERHEAD_BYTES = 8 + 9;

/** An operation's header, its length prefixes, and its version or its ACL and flags. */
const OVERHEAD_BYTES = { create: 9 + 8 + 27 + 4, setData: 9 + 8 + 4, remove: 9 + 4 + 4, check: 9 + 4 + 4 };

/** On the wire, before any chroot is added to its path. */
export function operationBytes(operation: Operation): number {
  const data = 'data' in operation ? (operation.data ?? '') : '';
  return OVERHEAD_BYTES[operation.type] + Buffer.byteLength(operation.path) + Buffer.byteLength(data);
}

export function multiBytes(operations: readonly Operation[]): number {
  return operations.reduce((sum, operation) => sum + operationBytes(operation), MULTI_OVERHEAD_BYTES);
}
