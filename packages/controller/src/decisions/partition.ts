// The vocabulary of the decisions. Everything in this folder is a pure function: no I/O, no clock, no state.
import { type LogEnd, NO_LEADER, type PartitionState } from '@odradek/metadata';
import type { ReplicaAssignment } from '@odradek/zookeeper';

/** The partition epoch of a partition that is assigned, but has no state znode yet: Kafka's NewPartition. */
export const NEW_PARTITION = -1;

/** In place of `originVersion`: the version of whichever multi stores this state. */
export const ORIGIN_NOW = Number.MAX_SAFE_INTEGER;

export type ReplicaStatus =
  /** Its broker has acknowledged a push at its current epoch. Only such a replica is elected. */
  | 'online'
  /** Its broker is registered, but has yet to acknowledge a push. It keeps what it has and gains nothing. */
  | 'unconfirmed'
  | 'shutting-down'
  | 'dead'
  /** In a failed log directory. */
  | 'offline'
  /** Its broker is registering after an unclean stop, so the log may have lost its unflushed tail. */
  | 'unclean'
  /** Its broker has no log for it. */
  | 'missing';

export type LogPosition = Pick<LogEnd, 'lastBatchEpoch' | 'endOffset'>;

/** What a decision about one partition may know of the cluster. */
export interface PartitionFacts {
  status(brokerId: number): ReplicaStatus;
  /** How many offsets of its log a live broker has found damaged. */
  damagedOffsets(brokerId: number): number;
  /** log.flush.sole.replica.enable */
  readonly syncsSoleReplica: boolean;
  /** It depends on the leader and the replicas, so it is asked of the state in hand. */
  minIsr(state: PartitionState): number;
  allowsUncleanElection(): boolean;
  /** What a broker reported since the partition lost its leader. Null: no log. Undefined: no answer yet. */
  logEnd(brokerId: number): LogPosition | null | undefined;
}

/** A request that is turned down, with Kafka's error code. */
export interface Refusal {
  readonly errorCode: number;
  readonly errorMessage: string;
}

export function refuse(errorCode: number, errorMessage: string): Refusal {
  return { errorCode, errorMessage };
}

export function isRefusal(value: object): value is Refusal {
  return 'errorCode' in value;
}

export function newPartition(partition: number, assignment: ReplicaAssignment): PartitionState {
  return {
    partition,
    ...assignment,
    leader: NO_LEADER,
    leaderEpoch: -1,
    partitionEpoch: NEW_PARTITION,
    controllerEpoch: -1,
    isr: [],
    eligibleLeaders: [],
    lastKnownMembers: [],
    offlineReplicas: [],
    originVersion: 0,
  };
}

export function settledOn(replicas: readonly number[]): ReplicaAssignment {
  return { replicas, addingReplicas: [], removingReplicas: [] };
}

export function without(ids: readonly number[], removed: readonly number[]): number[] {
  return ids.filter((id) => !removed.includes(id));
}

export function isSameList(left: readonly number[], right: readonly number[]): boolean {
  return left === right || (left.length === right.length && left.every((id, index) => id === right[index]));
}

export function isSameAssignment(left: ReplicaAssignment, right: ReplicaAssignment): boolean {
  return (
    isSameList(left.replicas, right.replicas) &&
    isSameList(left.addingReplicas, right.addingReplicas) &&
    isSameList(left.removingReplicas, right.removingReplicas)
  );
}

/**
 * Gives a decided state its epochs, or returns `before` if nothing has changed. A change of the ISR alone
 * leaves the leader epoch as it is, so that clients and followers carry on undisturbed.
 */
export function withNextEpochs(
  before: PartitionState,
  after: PartitionState,
  controllerEpoch: number,
): PartitionState {
  if (after === before) return before;
  const isNewLeaderEpoch =
    after.leader !== before.leader || after.originVersion === ORIGIN_NOW || !isSameAssignment(before, after);
  const isUnchanged =
    !isNewLeaderEpoch &&
    isSameList(before.isr, after.isr) &&
    isSameList(before.eligibleLeaders, after.eligibleLeaders) &&
    isSameList(before.lastKnownMembers, after.lastKnownMembers) &&
    isSameList(before.offlineReplicas, after.offlineReplicas);
  if (isUnchanged) return before;
  return {
    ...after,
    leaderEpoch: before.leaderEpoch + (isNewLeaderEpoch ? 1 : 0),
    partitionEpoch: before.partitionEpoch + 1,
    controllerEpoch,
  };
}
