// How a handler states what a client needs. The rules are data: `enforce` applies them, and the docs print them.
import type { AclOperation, Api, RequestOf, RESOURCE_OPERATIONS, ResponseInput } from '@odradek/protocol';

export type GuardedType = keyof typeof RESOURCE_OPERATIONS;

interface Permission {
  readonly needs: AclOperation;
  readonly on: GuardedType;
  /** An operation on the cluster that does instead. */
  readonly orOnCluster?: AclOperation;
}

/** The request is refused as a whole. */
interface ClusterRule extends Permission {
  readonly on: 'Cluster';
}

/** The request is refused as a whole, unless the field that names the resource is null. */
interface RequestRule<Name> extends Permission {
  readonly namedBy: Name;
}

/**
 * The handler sees only the allowed items of the request's list `each`. The others are given to `errorResponse`,
 * and what that lists in `answeredIn` is added to the reply.
 */
interface ItemRule<List, Name, Answers> extends Permission {
  readonly each: List;
  /** Not for a list of plain names. */
  readonly namedBy?: Name;
  readonly answeredIn: Answers;
}

/** What the client may not see is taken out of the reply's list `listedIn`. */
interface ListingRule<List, Name> extends Permission {
  readonly listedIn: List;
  readonly namedBy: Name;
}

/** The handler asks `context.access` itself, which refuses to answer what no rule states. */
interface HandlerRule extends Permission {
  /** When it is needed, in words that follow the permission in the docs. */
  readonly askedByHandler: string;
}

type FieldsOf<T, Value> = { [Key in keyof T]-?: T[Key] extends Value ? Key : never }[keyof T];
type NamesOf<T> = FieldsOf<T, string | null | undefined>;
type ListsOf<T> = FieldsOf<T, readonly unknown[] | undefined>;
type ItemOf<List> = List extends readonly (infer Item)[] ? Item : never;

type RuleOver<Request, Response> =
  | ClusterRule
  | RequestRule<NamesOf<Request>>
  | {
      [List in ListsOf<Request>]: ItemRule<List, NamesOf<ItemOf<Request[List]>>, ListsOf<Response>>;
    }[ListsOf<Request>]
  | { [List in ListsOf<Response>]: ListingRule<List, NamesOf<ItemOf<Response[List]>>> }[ListsOf<Response>]
  | HandlerRule;

/** For an API that tells or changes nothing that an ACL protects. */
export const OPEN_TO_ALL = 'open to all';

type Statement<Each> = typeof OPEN_TO_ALL | readonly [Each, ...Each[]];

/** Rules that can name only the fields of this API. They apply in order. */
export type AuthorizationOf<A extends Api> = Statement<RuleOver<RequestOf<A>, ResponseInput<A>>>;

export type Rule =
  | ClusterRule
  | RequestRule<string>
  | ItemRule<string, string, string>
  | ListingRule<string, string>
  | HandlerRule;

export type Authorization = Statement<Rule>;
