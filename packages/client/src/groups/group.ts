import {
  ConsumerGroupDescribeApi,
  DeleteGroupsApi,
  DescribeGroupsApi,
  ErrorCode,
  LeaveGroupApi,
  OffsetCommitApi,
  OffsetDeleteApi,
  OffsetFetchApi,
  type ResponseOf,
  ShareGroupDescribeApi,
  ShareGroupHeartbeatApi,
  StreamsGroupDescribeApi,
  StreamsGroupHeartbeatApi,
  topicsOfTopology,
  TxnOffsetCommitApi,
} from '@odradek/protocol';
import { Coordinator } from '../coordinator.ts';
import { hasCode, type Outcome } from '../errors.ts';
import type { KafkaClient } from '../kafka-client.ts';
import { byTopic, partitionName, type PartitionOffset, type TopicPartition } from '../partitions.ts';
import {
  type GroupDescription,
  deadGroup,
  ofClassicGroup,
  ofConsumerGroup,
  ofShareGroup,
  ofStreamsGroup,
} from './description.ts';

const LEAVE_EPOCH = -1;

export interface Membership {
  readonly memberId: string;
  readonly generationId: number;
}

export interface GroupOffset extends PartitionOffset {
  /** In a share group, which finishes records out of order: how many lie unfinished from here to the end. */
  readonly unfinishedCount?: number;
}

/** The calls about one group, of any type. A share group's offsets need a `ShareGroup`. */
export class Group extends Coordinator {
  readonly id: string;
  readonly #client: KafkaClient;
  readonly #requireStable: boolean;

  constructor(client: KafkaClient, id: string, coordinatorId?: number) {
    super(client, 'Group', id, coordinatorId);
    this.id = id;
    this.#client = client;
    this.#requireStable = client.options.isolationLevel === 'read_committed';
  }

  /** A group that does not exist has the state Dead. */
  async describe(): Promise<GroupDescription> {
    // The last try is for a group that becomes classic meanwhile.
    const found =
      (await this.#describeAsClassic()) ??
      (await this.#describeAsAssigned()) ??
      (await this.#describeAsClassic());
    return found ?? deadGroup(this.id);
  }

  /**
   * Of all partitions by default. A read_committed client waits for the transactions that have sent offsets, but
   * for a partition's first offset only if it is named.
   */
  async committedOffsets(partitions?: readonly TopicPartition[]): Promise<GroupOffset[]> {
    const named = partitions && byTopic(partitions, ({ partition }) => partition);
    const wanted = {
      groupId: this.id,
      topics: named?.map(({ name, partitions: partitionIndexes }) => ({ name, partitionIndexes })) ?? null,
    };
    const request = { ...wanted, groups: [wanted], requireStable: this.#requireStable };
    const result = await this.ask(OffsetFetchApi, request, (response) => {
      const { errorCode, topics } = response.groups[0] ?? response;
      return { topics, ...(errorCode ? { errorCode } : firstPartitionError({ topics })) };
    });
    this.check(result);
    return result.topics.flatMap(({ name, partitions }) =>
      partitions
        .filter(({ committedOffset }) => committedOffset >= 0)
        .map(({ partitionIndex, committedOffset }) => ({
          topic: name,
          partition: partitionIndex,
          offset: committedOffset,
        })),
    );
  }

  /** Without a membership, the coordinator accepts it only while the group is empty. */
  async commit(offsets: readonly PartitionOffset[], membership?: Membership): Promise<void> {
    const request = {
      groupId: this.id,
      memberId: membership?.memberId,
      generationIdOrMemberEpoch: membership?.generationId,
      topics: byTopic(offsets, toCommit),
    };
    this.check(await this.ask(OffsetCommitApi, request, firstPartitionError));
  }

  /** The transaction must have added this group. */
  async commitInTransaction(
    offsets: readonly PartitionOffset[],
    producer: { transactionalId: string; producerId: number; producerEpoch: number },
  ): Promise<void> {
    const request = { ...producer, groupId: this.id, topics: byTopic(offsets, toCommit) };
    this.check(await this.ask(TxnOffsetCommitApi, request, firstPartitionError));
  }

  async deleteOffsets(partitions: readonly TopicPartition[]): Promise<void> {
    const request = {
      groupId: this.id,
      topics: byTopic(partitions, ({ partition }) => ({ partitionIndex: partition })),
    };
    this.check(
      await this.ask(OffsetDeleteApi, request, (response) =>
        response.errorCode ? response : firstPartitionError(response),
      ),
    );
  }

  /** As if they had left. One that is still alive joins again. */
  async removeMembers(): Promise<void> {
    const { groupId, groupType, members: described } = await this.describe();
    const members = described.map(({ memberId }) => ({ memberId }));
    if (groupType === 'share' || groupType === 'streams') {
      for (const member of members) {
        const request = { groupId, ...member, memberEpoch: LEAVE_EPOCH };
        const answer: Outcome = await (groupType === 'share'
          ? this.ask(ShareGroupHeartbeatApi, request, (it) => it)
          : this.ask(StreamsGroupHeartbeatApi, request, (it) => it));
        if (answer.errorCode !== ErrorCode.UNKNOWN_MEMBER_ID) this.check(answer);
      }
    } else if (members.length > 0)
      this.check(await this.ask(LeaveGroupApi, { groupId, members }, (it) => it));
  }

  async delete(): Promise<void> {
    this.check(await this.ask(DeleteGroupsApi, { groupsNames: [this.id] }, ({ results }) => results[0]));
  }

  async #describeAsClassic(): Promise<GroupDescription | undefined> {
    const answer = await this.ask(DescribeGroupsApi, { groups: [this.id] }, ({ groups }) => groups[0]);
    if (answer.groupState === 'Dead') return undefined;
    this.check(answer);
    return ofClassicGroup(answer);
  }

  async #describeAsAssigned(): Promise<GroupDescription | undefined> {
    const request = { groupIds: [this.id] };
    const consumer = await this.#ifFound(
      this.ask(ConsumerGroupDescribeApi, request, ({ groups }) => groups[0]),
    );
    if (consumer) return ofConsumerGroup(consumer);
    const share = await this.#ifFound(this.ask(ShareGroupDescribeApi, request, ({ groups }) => groups[0]));
    if (share) return ofShareGroup(share);
    const streams = await this.#ifFound(
      this.ask(StreamsGroupDescribeApi, request, ({ groups }) => groups[0]),
    );
    if (!streams) return undefined;
    const { topics } = await this.#client.metadata(topicsOfTopology(streams.topology));
    return ofStreamsGroup(streams, new Map(topics.map(({ name, partitions }) => [name, partitions.length])));
  }

  async #ifFound<Answer extends Outcome>(asked: Promise<Answer>): Promise<Answer | undefined> {
    try {
      const answer = await asked;
      this.check(answer);
      return answer;
    } catch (error) {
      const { GROUP_ID_NOT_FOUND, INVALID_GROUP_ID, UNSUPPORTED_VERSION } = ErrorCode;
      if (hasCode(error, GROUP_ID_NOT_FOUND, INVALID_GROUP_ID, UNSUPPORTED_VERSION)) return undefined;
      throw error;
    }
  }
}

function toCommit({ partition, offset }: PartitionOffset): {
  partitionIndex: number;
  committedOffset: number;
} {
  return { partitionIndex: partition, committedOffset: offset };
}

function firstPartitionError({ topics }: Pick<ResponseOf<typeof OffsetDeleteApi>, 'topics'>): Outcome {
  for (const { name, partitions } of topics) {
    for (const { partitionIndex, errorCode } of partitions) {
      if (errorCode)
        return { errorCode, errorMessage: partitionName({ topic: name, partition: partitionIndex }) };
    }
  }
  return { errorCode: 0 };
}
