// How a handler states what a client needs. The rules are data: `enforce` applies them, and the docs print them.
import type { AclOperation, RESOURCE_OPERATIONS } from '@odradek/protocol';

export type GuardedType = keyof typeof RESOURCE_OPERATIONS;

export const NAME_KINDS = { Topic: 'topic', Group: 'group', TransactionalId: 'transactionalId' } as const;

/**
 * Applies to each resource of its type that the request names. The handler sees only the allowed ones. The others
 * are given to `errorResponse`, and what that lists is added to the reply.
 */
export interface Rule {
  readonly needs: AclOperation;
  readonly on: GuardedType;
  /** An operation on the cluster that does instead. */
  readonly orOnCluster?: AclOperation;
  /** It applies to the reply instead, from which it takes what the client may not see. */
  readonly isListing?: true;
  /** The handler asks `context.access` itself. These words, which follow the permission in the docs, say when. */
  readonly askedByHandler?: string;
}

/** For an API that tells or changes nothing that an ACL protects. */
export const OPEN_TO_ALL = 'open to all';

/** Rules apply in order. */
export type Authorization = typeof OPEN_TO_ALL | readonly [Rule, ...Rule[]];
