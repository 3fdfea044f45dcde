// From any broker to the controller. Errors are Kafka's codes, and results follow the order of the request.
// The controller answers an admin request once the change is stored and every live broker has applied it.
import { defineMethod, type Method } from '@odradek/rpc';
import type { Acl, AclFilter } from '../acls/acl.ts';
import type { Config, PartitionId } from '../model.ts';

/** Reaches the controller, wherever it is. */
export interface ControllerChannel {
  /** Follows the controller through elections. Rejects with KafkaError(REQUEST_TIMED_OUT) when time is up. */
  request<Request, Response>(
    method: Method<Request, Response>,
    body: Request,
    timeoutMs: number,
  ): Promise<Response>;
}

export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

export interface IsrMember {
  readonly brokerId: number;
  /** As the leader knows it from the member's fetches, or -1 if it has seen none (KIP-903). */
  readonly brokerEpoch: number;
}

export interface IsrChange extends PartitionId {
  readonly leaderEpoch: number;
  readonly partitionEpoch: number;
  readonly isr: readonly IsrMember[];
}

export interface IsrChangeResult {
  readonly errorCode: number;
  /** The stored state, on success. The push that carries it may come before or after this answer. */
  readonly partitionEpoch: number;
  readonly isr: readonly number[];
}

export const AlterPartition = defineMethod<
  { readonly brokerId: number; readonly brokerEpoch: number; readonly changes: readonly IsrChange[] },
  readonly IsrChangeResult[]
>('AlterPartition');

export interface NewTopic {
  readonly name: string;
  /** Chosen by the asking broker, so that a request resent to a new controller is known by its first part. */
  readonly topicId: string;
  /** Both are ignored when there are assignments. The broker has filled in its defaults. */
  readonly partitionCount: number;
  readonly replicationFactor: number;
  /** Replicas by partition number. */
  readonly assignments: readonly (readonly number[])[] | null;
  /** Already validated. */
  readonly config: Config;
}

export const CreateTopics = defineMethod<
  { readonly topics: readonly NewTopic[]; readonly validateOnly: boolean },
  readonly Outcome[]
>('CreateTopics');

/** By id, so that a repeat cannot hit a new topic of the same name. An id that is gone counts as deleted. */
export const DeleteTopics = defineMethod<{ readonly topicIds: readonly string[] }, readonly Outcome[]>(
  'DeleteTopics',
);

export interface NewPartitions {
  readonly topic: string;
  /** The new total. */
  readonly count: number;
  /** For the added partitions only. */
  readonly assignments: readonly (readonly number[])[] | null;
}

export const CreatePartitions = defineMethod<
  { readonly topics: readonly NewPartitions[]; readonly validateOnly: boolean },
  readonly Outcome[]
>('CreatePartitions');

export interface ConfigChange {
  readonly resourceType: 'topic' | 'broker';
  /** A topic's name, a broker's id, or DEFAULT_BROKER_ENTITY. */
  readonly name: string;
  /** Whether the keys that are not named are removed. */
  readonly replace: boolean;
  /** Already validated. Null removes a key. */
  readonly entries: Readonly<Record<string, string | null>>;
}

export const AlterConfigs = defineMethod<{ readonly changes: readonly ConfigChange[] }, readonly Outcome[]>(
  'AlterConfigs',
);

export const ElectLeaders = defineMethod<
  { readonly type: 'preferred' | 'unclean' | 'start-over'; readonly partitions: readonly TopicPartition[] },
  readonly Outcome[]
>('ElectLeaders');

/** Answers with those of the partitions whose logs are gone from every replica that may lead. */
export const FindLostPartitions = defineMethod<readonly TopicPartition[], readonly TopicPartition[]>(
  'FindLostPartitions',
);

export interface Reassignment extends TopicPartition {
  /** Null cancels the reassignment under way. */
  readonly replicas: readonly number[] | null;
}

export interface ReassignmentRequest {
  readonly reassignments: readonly Reassignment[];
  readonly keepsReplicationFactor?: boolean;
}

export const AlterPartitionReassignments = defineMethod<ReassignmentRequest, readonly Outcome[]>(
  'AlterPartitionReassignments',
);

/** The ACLs are already validated. One that exists counts as created. */
export const CreateAcls = defineMethod<{ readonly acls: readonly Acl[] }, readonly Outcome[]>('CreateAcls');

/** Answers with what each filter removed. An ACL that several match is listed under the first. */
export const DeleteAcls = defineMethod<
  { readonly filters: readonly AclFilter[] },
  readonly (readonly Acl[])[]
>('DeleteAcls');

export interface UserChange {
  readonly name: string;
  /** Encoded credentials by mechanism, already validated. Null deletes one. */
  readonly entries: Readonly<Record<string, string | null>>;
}

export interface AlterUsersRequest {
  readonly changes: readonly UserChange[];
  /** For a cluster's first users: if it has any, nothing changes. */
  readonly onlyIfNoUsers: boolean;
}

export const AlterUsers = defineMethod<AlterUsersRequest, readonly Outcome[]>('AlterUsers');

export interface EntityChange {
  /** See `entityPath`. */
  readonly path: string;
  /** Already validated. Null removes a key. */
  readonly entries: Readonly<Record<string, string | null>>;
  /** Whether the keys that are not named are removed. */
  readonly replace?: boolean;
}

/** For quotas, and the configs of groups. */
export const AlterEntities = defineMethod<{ readonly changes: readonly EntityChange[] }, readonly Outcome[]>(
  'AlterEntities',
);
