import { NO_LEADER, type PartitionState } from '@odradek/metadata';
import type { Znode } from '../znode.ts';
import { isCount, isFields, isInteger, isIntegerList, parseFields } from './json.ts';

const TOPIC_ID = /^[\w-]{22}$/;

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
  if (typeof fields.topic_id !== 'string' || !TOPIC_ID.test(fields.topic_id)) return undefined;
  const { partitions: replicas, adding_replicas: adding = {}, removing_replicas: removing = {} } = fields;
  if (!isListsByPartition(replicas) || !isListsByPartition(adding) || !isListsByPartition(removing))
    return undefined;
  const partitions = Object.keys(replicas).map((_key, partition) => ({
    replicas: replicas[partition] ?? [],
    addingReplicas: adding[partition] ?? [],
    removingReplicas: removing[partition] ?? [],
  }));
  const isDeleted = fields.deleted === true;
  if (!partitions.every(isPossible) || (partitions.length === 0) !== isDeleted) return undefined;
  return { id: fields.topic_id, partitions, isDeleted };
}

function isListsByPartition(value: unknown): value is Readonly<Record<number, number[]>> {
  return isFields(value) && Object.values(value).every(isBrokerList);
}

function isBrokerList(value: unknown): value is number[] {
  return isIntegerList(value) && value.every((id, index) => id >= 0 && value.indexOf(id) === index);
}

function isPossible({ replicas, addingReplicas, removingReplicas }: ReplicaAssignment): boolean {
  return replicas.length > 0 && [...addingReplicas, ...removingReplicas].every((id) => replicas.includes(id));
}

/** In a topic's `partitions` znode. It tells a state znode that was deleted from one that is still to come. */
export function encodeStateCount(count: number): string {
  return JSON.stringify({ version: 1, states: count });
}

/** Zero where an earlier layout left the znode empty. */
export function decodeStateCount(data: Buffer): number | undefined {
  const count = data.length === 0 ? 0 : parseFields(data).states;
  return isCount(count) ? count : undefined;
}

/** Kafka takes the znode's version for the partition epoch. That would fall if the znode had to be created again. */
export function encodeLeaderAndIsr(state: LeaderAndIsr): string {
  return JSON.stringify({
    controller_epoch: state.controllerEpoch,
    leader: state.leader,
    version: 1,
    leader_epoch: state.leaderEpoch,
    partition_epoch: state.partitionEpoch,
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
  // Earlier layouts did as Kafka does.
  const { partition_epoch: partitionEpoch = stat.version, origin_version: originVersion = 0 } = fields;
  if (
    !isCount(leaderEpoch) ||
    !isCount(partitionEpoch) ||
    !isCount(controllerEpoch) ||
    !isCount(originVersion)
  )
    return undefined;
  if (!isBrokerList(isr) || !isInteger(leader) || (leader !== NO_LEADER && !isr.includes(leader)))
    return undefined;
  if (![fields.elr, fields.last_known, fields.offline].every((ids = []) => isBrokerList(ids)))
    return undefined;
  return {
    leader,
    leaderEpoch,
    partitionEpoch,
    controllerEpoch,
    isr,
    eligibleLeaders: listOrEmpty(fields.elr),
    lastKnownMembers: listOrEmpty(fields.last_known),
    offlineReplicas: listOrEmpty(fields.offline),
    originVersion,
  };
}

function unlessEmpty(ids: readonly number[]): readonly number[] | undefined {
  return ids.length > 0 ? ids : undefined;
}

function listOrEmpty(value: unknown): number[] {
  return isIntegerList(value) ? value : [];
}
