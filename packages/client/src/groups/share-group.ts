import {
  AlterShareGroupOffsetsApi,
  DeleteShareGroupOffsetsApi,
  DescribeShareGroupOffsetsApi,
} from '@odradek/protocol';
import type { Outcome } from '../errors.ts';
import type { KafkaClient } from '../kafka-client.ts';
import { byTopic, type PartitionOffset, type TopicPartition } from '../partitions.ts';
import type { GroupDescription } from './description.ts';
import { Group, type GroupOffset } from './group.ts';

/** A share group commits nothing. Its offsets are where its first unfinished records are. */
export class ShareGroup extends Group {
  /** Leaves out the partitions that the group has not begun to read. */
  override async committedOffsets(partitions?: readonly TopicPartition[]): Promise<GroupOffset[]> {
    const named = partitions && byTopic(partitions, ({ partition }) => partition);
    const topics =
      named?.map(({ name, partitions: indexes }) => ({ topicName: name, partitions: indexes })) ?? null;
    const answer = await this.ask(
      DescribeShareGroupOffsetsApi,
      { groups: [{ groupId: this.id, topics }] },
      ({ groups: [group] }) =>
        group && {
          ...firstError([group, ...group.topics.flatMap((topic) => topic.partitions)]),
          topics: group.topics,
        },
    );
    this.check(answer);
    return answer.topics.flatMap(({ topicName: topic, partitions: listed }) =>
      listed
        .filter(({ startOffset }) => startOffset >= 0)
        .map(({ partitionIndex: partition, startOffset: offset, lag }) => ({
          topic,
          partition,
          offset,
          ...(lag >= 0 && { unfinishedCount: lag }),
        })),
    );
  }

  /** The coordinator accepts it only while the group is empty. */
  override async commit(offsets: readonly PartitionOffset[]): Promise<void> {
    const topics = byTopic(offsets, ({ partition, offset }) => ({
      partitionIndex: partition,
      startOffset: offset,
    })).map(({ name, partitions }) => ({ topicName: name, partitions }));
    this.check(
      await this.ask(AlterShareGroupOffsetsApi, { groupId: this.id, topics }, (answer) =>
        firstError([answer, ...answer.responses.flatMap(({ partitions }) => partitions)]),
      ),
    );
  }

  /** Forgets the whole of these partitions' topics: Kafka has no way to forget less. */
  override async deleteOffsets(partitions: readonly TopicPartition[]): Promise<void> {
    const topics = Array.from(new Set(partitions.map(({ topic }) => topic)), (topicName) => ({ topicName }));
    this.check(
      await this.ask(DeleteShareGroupOffsetsApi, { groupId: this.id, topics }, (answer) =>
        firstError([answer, ...answer.responses]),
      ),
    );
  }
}

/** The calls that suit the type of the group. */
export function groupFor(
  client: KafkaClient,
  { groupId, groupType }: Pick<GroupDescription, 'groupId' | 'groupType'>,
  coordinatorId?: number,
): Group {
  return new (groupType === 'share' ? ShareGroup : Group)(client, groupId, coordinatorId);
}

function firstError(outcomes: readonly Outcome[]): Outcome {
  return outcomes.find(({ errorCode }) => errorCode !== 0) ?? { errorCode: 0 };
}
