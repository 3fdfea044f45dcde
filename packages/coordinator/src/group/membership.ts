import type { PartitionId } from '@odradek/metadata';
import type { Api, ErrorCode, ResponseOf } from '@odradek/protocol';
import type { GroupRecord } from './records.ts';

/** Who sent a request. */
export interface Client {
  readonly clientId: string;
  readonly clientHost: string;
}

/** What the coordinator fills in of one group in the reply to a describing API. */
export type DescriptionIn<A extends Api> =
  ResponseOf<A> extends { groups: (infer Described)[] }
    ? Omit<Described, 'errorCode' | 'errorMessage' | 'authorizedOperations'>
    : never;

export interface MemberIdentity {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
}

export interface Commit extends MemberIdentity {
  readonly generationOrEpoch: number;
  readonly partitions: readonly (PartitionId & { readonly topic: string })[];
  readonly isTransactional: boolean;
  /** The request's version is one that knows of member epochs, and of their errors. */
  readonly knowsMemberEpochs: boolean;
}

/** What the offsets, the listings and the metrics ask of a group's members, whatever its type. */
export interface Membership {
  readonly type: string;
  readonly state: string;
  readonly protocolType: string;
  /** Rises with each rebalance. */
  readonly generation: number;
  readonly members: ReadonlyMap<string, unknown>;
  readonly isInUse: boolean;
  /** Whether the log holds records of it, which deleting the group must cancel. */
  readonly isStored: boolean;
  /** No offset's retention starts before this wall time. */
  readonly retentionStartMs: number;
  /** Whom a rebalance waits for. */
  awaitedMembers(): string[];
  /** Undefined when that cannot be told, and any topic may be in use. */
  subscribedTopics(): ReadonlySet<string> | undefined;
  admitCommit(commit: Commit, nowMs: number): ErrorCode;
  tombstones(): GroupRecord[];
}
