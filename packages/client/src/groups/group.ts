import {
  type Api,
  DeleteGroupsApi,
  DescribeGroupsApi,
  FindCoordinatorApi,
  isRetriable,
  OffsetCommitApi,
  OffsetDeleteApi,
  OffsetFetchApi,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import { type Outcome, throwIfError } from '../errors.ts';
import type { KafkaClient } from '../kafka-client.ts';
import { byTopic, partitionName, type PartitionOffset, type TopicPartition } from '../partitions.ts';

export type GroupDescription = ResponseOf<typeof DescribeGroupsApi>['groups'][number];

export interface Membership {
  readonly memberId: string;
  readonly generationId: number;
}

/** The calls about one consumer group. They find its coordinator, and follow it when it moves. */
export class Group {
  readonly id: string;
  readonly #client: KafkaClient;
  #coordinatorId: number | undefined;

  constructor(client: KafkaClient, id: string) {
    this.#client = client;
    this.id = id;
  }

  /** Returns the part of the answer that `pick` chooses, retrying while that part has an error that may pass. */
  ask<A extends Api, Picked extends Outcome>(
    api: A,
    body: RequestInput<A>,
    pick: (response: ResponseOf<A>) => Picked | undefined,
    timeoutMs?: number,
  ): Promise<Picked> {
    return this.#client.retry(async (isRetry) => {
      if (isRetry || this.#coordinatorId === undefined) this.#coordinatorId = await this.#findCoordinator();
      const connection = await this.#client.connectionTo(this.#coordinatorId);
      const picked = pick(await connection.send(api, body, undefined, timeoutMs));
      if (!picked || isRetriable(picked.errorCode)) this.check(picked);
      return picked;
    });
  }

  check<T extends Outcome>(outcome: T | undefined): asserts outcome is T {
    throwIfError(outcome, `Group ${this.id}`);
  }

  /** A group that does not exist has the state Dead. */
  async describe(): Promise<GroupDescription> {
    const description = await this.ask(DescribeGroupsApi, { groups: [this.id] }, ({ groups }) => groups[0]);
    this.check(description);
    return description;
  }

  async committedOffsets(): Promise<PartitionOffset[]> {
    const request = { groupId: this.id, topics: null, groups: [{ groupId: this.id, topics: null }] };
    const result = await this.ask(OffsetFetchApi, request, (response) => response.groups[0] ?? response);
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
      topics: byTopic(offsets, ({ partition, offset }) => ({
        partitionIndex: partition,
        committedOffset: offset,
      })),
    };
    this.check(await this.ask(OffsetCommitApi, request, firstPartitionError));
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

  async delete(): Promise<void> {
    this.check(await this.ask(DeleteGroupsApi, { groupsNames: [this.id] }, ({ results }) => results[0]));
  }

  async #findCoordinator(): Promise<number> {
    const response = await this.#client.sendToAny(FindCoordinatorApi, {
      key: this.id,
      coordinatorKeys: [this.id],
    });
    const coordinator = response.coordinators[0] ?? response;
    this.check(coordinator);
    return coordinator.nodeId;
  }
}

function firstPartitionError({ topics }: Pick<ResponseOf<typeof OffsetCommitApi>, 'topics'>): Outcome {
  for (const { name, partitions } of topics) {
    for (const { partitionIndex, errorCode } of partitions) {
      if (errorCode)
        return { errorCode, errorMessage: partitionName({ topic: name, partition: partitionIndex }) };
    }
  }
  return { errorCode: 0 };
}
