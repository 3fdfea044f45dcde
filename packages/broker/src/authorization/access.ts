import {
  ACL_OPERATION_CODES,
  type AclOperation,
  CLUSTER_RESOURCE_NAME,
  ErrorCode,
  KafkaError,
  RESOURCE_OPERATIONS,
} from '@odradek/protocol';
import { type Authorization, type GuardedType, OPEN_TO_ALL } from './rules.ts';

export const DENIAL_CODES: Readonly<Record<GuardedType, number>> = {
  Topic: ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  Group: ErrorCode.GROUP_AUTHORIZATION_FAILED,
  TransactionalId: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  Cluster: ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
};

export interface Client {
  readonly principal: string;
  readonly clientHost: string;
}

export interface Action {
  readonly operation: AclOperation;
  readonly resourceType: GuardedType;
  readonly resourceName: string;
}

export interface Authorizer {
  /** False while it could only guess, which it does by denying. */
  canJudge(client: Client): boolean;
  allows(client: Client, action: Action): boolean;
  /** Whether there could be a resource of this type on which the operation is allowed. */
  allowsOnSome(client: Client, operation: AclOperation, resourceType: GuardedType): boolean;
  logDenial(client: Client, action: Action, apiName: string): void;
}

interface Asker {
  readonly authorizer: Authorizer;
  readonly client: Client;
  readonly apiName: string;
  readonly authorization: Authorization;
}

/** What the client of one request may do. The name of the resource is left out for the cluster. */
export class Access {
  /** For a broker with no authorizer. */
  static readonly UNRESTRICTED = new Access(undefined);
  readonly #asker: Asker | undefined;
  #hasGuessed = false;

  constructor(asker: Asker | undefined) {
    this.#asker = asker;
  }

  get isRestricted(): boolean {
    return this.#asker !== undefined;
  }

  /** Whether something was denied only because the ACLs had become unknown, as they may while a request waits. */
  get hasGuessed(): boolean {
    return this.#hasGuessed;
  }

  /** For what the client has not asked for by name, such as the entries of a listing: a denial is not logged. */
  has(operation: AclOperation, resourceType: GuardedType, resourceName = CLUSTER_RESOURCE_NAME): boolean {
    const asker = this.#asker;
    if (!asker) return true;
    requireStated(asker, operation, resourceType);
    if (asker.authorizer.allows(asker.client, { operation, resourceType, resourceName })) return true;
    this.#hasGuessed ||= !asker.authorizer.canJudge(asker.client);
    return false;
  }

  hasOnSome(operation: AclOperation, resourceType: GuardedType): boolean {
    const asker = this.#asker;
    if (!asker) return true;
    requireStated(asker, operation, resourceType);
    return asker.authorizer.allowsOnSome(asker.client, operation, resourceType);
  }

  /** As `has`, and logs a denial. */
  check(operation: AclOperation, resourceType: GuardedType, resourceName = CLUSTER_RESOURCE_NAME): boolean {
    const asker = this.#asker;
    if (!asker || this.has(operation, resourceType, resourceName)) return true;
    if (!this.#hasGuessed)
      asker.authorizer.logDenial(asker.client, { operation, resourceType, resourceName }, asker.apiName);
    return false;
  }

  /** As `check`, and throws the KafkaError of a denial. */
  require(operation: AclOperation, resourceType: GuardedType, resourceName = CLUSTER_RESOURCE_NAME): void {
    if (!this.check(operation, resourceType, resourceName)) throw new KafkaError(DENIAL_CODES[resourceType]);
  }

  /** The bits of an authorized-operations field: none for a resource that the client may not describe. */
  authorizedOperations(resourceType: GuardedType, resourceName = CLUSTER_RESOURCE_NAME): number {
    if (!this.has('Describe', resourceType, resourceName)) return 0;
    const asker = this.#asker;
    return RESOURCE_OPERATIONS[resourceType]
      .filter(
        (operation) =>
          asker?.authorizer.allows(asker.client, { operation, resourceType, resourceName }) ?? true,
      )
      .reduce((bits, operation) => bits | (1 << ACL_OPERATION_CODES.indexOf(operation)), 0);
  }
}

/** Keeps a handler's statement, and so the docs, from drifting from what it asks. */
function requireStated({ authorization, apiName }: Asker, operation: AclOperation, type: GuardedType): void {
  const isStated =
    authorization !== OPEN_TO_ALL &&
    authorization.some(
      ({ needs, on, orOnCluster }) =>
        (needs === operation && on === type) || (orOnCluster === operation && type === 'Cluster'),
    );
  if (!isStated) throw new Error(`${apiName} asks for ${operation} on a ${type}, which it does not state`);
}
