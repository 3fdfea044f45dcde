import type { PartitionState } from '@odradek/metadata';
import type { Znode } from '../znode.ts';
import { isFields, isInteger, isIntegerList, parseFields } from './json.ts';

/** The part of a partition that its topic's znode holds. */
export type ReplicaAssignment = Pick<PartitionState, 'replicas' | 'addingReplicas' | 'removingReplicas'>;

/** The part of a partition that its state znode holds. */
export type LeaderAndIsr = Omit<PartitionState, 'partition' | keyof ReplicaAssignment>;

export interface TopicAssignment {
  readonly id: string;
  /** Indexed by partition number. */
  readonly partitions: readonly ReplicaAssignment[];
  /** The topic has left the cluster image, and its znodes are on their way out. */
  readonly isDeleted?: boolean;
}

export function encodeTopicAssignment({ id, partitions, isDeleted }: TopicAssignment): string {
  const byPartition = (field: keyof ReplicaAssignment): Record<number, readonly number[]> => {
    const lists: Record<number, readonly number[]> = {};
    partitions.forEach((assignment, partition) => {
      if (assignment[field].length > 0) lists[partition] = assignment[field];
    });
    return lists;
  };
  return JSON.stringify({
    partitions: byPartition('replicas'),
    topic_id: id,
    adding_replicas: byPartition('addingReplicas'),
    removing_replicas: byPartition('removingReplicas'),
    version: 3,
    deleted: isDeleted,
  });
}

export function decodeTopicAssignment(data: Buffer): TopicAssignment | undefined {
  const fields = parseFields(data);
  if (typeof fields.topic_id !== 'string' || !isFields(fields.partitions)) return undefined;
  const listAt = (lists: unknown, partition: number): number[] =>
    isFields(lists) ? listOrEmpty(lists[partition]) : [];
  const partitions = Object.keys(fields.partitions).map((_key, partition) => ({
    replicas: listAt(fields.partitions, partition),
    addingReplicas: listAt(fields.adding_replicas, partition),
    removingReplicas: listAt(fields.removing_replicas, partition),
  }));
  if (partitions.some(({ replicas }) => replicas.length === 0)) return undefined;
  return { id: fields.topic_id, partitions, isDeleted: fields.deleted === true };
}

/** The partition epoch is not in the data: it is the znode's version. */
export function encodeLeaderAndIsr(state: LeaderAndIsr): string {
  return JSON.stringify({
    controller_epoch: state.controllerEpoch,
    leader: state.leader,
    version: 1,
    leader_epoch: state.leaderEpoch,
    isr: state.isr,
    origin_version: state.originVersion,
    elr: unlessEmpty(state.eligibleLeaders),
    last_known: unlessEmpty(state.lastKnownMembers),
    offline: unlessEmpty(state.offlineReplicas),
  });
}

export function decodeLeaderAndIsr({ data, stat }: Znode): LeaderAndIsr | undefined {
  const fields = parseFields(data);
  const { leader, leader_epoch: leaderEpoch, controller_epoch: controllerEpoch, isr } = fields;
  if (!isInteger(leader) || !isInteger(leaderEpoch) || !isInteger(controllerEpoch) || !isIntegerList(isr)) {
    return undefined;
  }
  return {
    leader,
    leaderEpoch,
    partitionEpoch: stat.version,
    controllerEpoch,
    isr,
    eligibleLeaders: listOrEmpty(fields.elr),
    lastKnownMembers: listOrEmpty(fields.last_known),
    offlineReplicas: listOrEmpty(fields.offline),
    originVersion: isInteger(fields.origin_version) ? fields.origin_version : 0,
  };
}

function unlessEmpty(ids: readonly number[]): readonly number[] | undefined {
  return ids.length > 0 ? ids : undefined;
}

function listOrEmpty(value: unknown): number[] {
  return isIntegerList(value) ? value : [];
}
