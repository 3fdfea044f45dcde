import { CONSUMER_PROTOCOL_TYPE, ListOffsetsTimestamp } from '@odradek/protocol';
import type { KafkaClient } from '../kafka-client.ts';
import { offsetsAt, offsetsByName } from '../offsets.ts';
import { partitionName, type TopicPartition } from '../partitions.ts';
import { assignedPartitions } from './group-member.ts';
import type { GroupDescription, MemberTasks } from './description.ts';
import { type GroupPosition, partitionLag, partitionsOfGroup } from './lag.ts';
import { groupFor } from './share-group.ts';

export interface DescribedMember {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
  readonly clientId: string;
  readonly host: string;
  readonly partitions: readonly TopicPartition[];
  /** In a streams group. */
  readonly tasks?: MemberTasks;
}

export interface GroupProgress extends TopicPartition, GroupPosition {
  readonly lag: number | null;
  readonly memberId: string | null;
}

export function membersOf(description: GroupDescription): DescribedMember[] {
  const { groupType, protocolType, tasks } = description;
  const hasPartitions = groupType !== 'classic' || protocolType === CONSUMER_PROTOCOL_TYPE;
  return description.members.map(({ memberId, groupInstanceId, clientId, clientHost, memberAssignment }) => ({
    memberId,
    groupInstanceId,
    clientId,
    host: clientHost,
    partitions: hasPartitions ? assignedPartitions(memberAssignment) : [],
    ...(tasks && { tasks: tasks.get(memberId) }),
  }));
}

export async function measureProgress(
  client: KafkaClient,
  description: GroupDescription,
  coordinatorId?: number,
): Promise<GroupProgress[]> {
  const members = membersOf(description);
  const committed = await groupFor(client, description, coordinatorId).committedOffsets();
  const owners = new Map(
    members.flatMap(({ memberId, partitions }) => partitions.map((it) => [partitionName(it), memberId])),
  );
  const used = [...committed, ...members.flatMap(({ partitions }) => partitions)];
  const { topics } = await client.metadata([...new Set(used.map(({ topic }) => topic))]);
  const existing = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex }) => ({ topic: name ?? '', partition: partitionIndex })),
  );
  const partitions = partitionsOfGroup(used, existing);

  const online = partitions.filter(
    ({ topic, partition }) => client.knownLeader(topic, partition) !== undefined,
  );
  const starts = offsetsByName(await offsetsAt(client, online, ListOffsetsTimestamp.EARLIEST));
  const ends = offsetsByName(await offsetsAt(client, online, ListOffsetsTimestamp.LATEST));
  const current = new Map(committed.map((it) => [partitionName(it), it]));
  return partitions.map(({ topic, partition }) => {
    const name = partitionName({ topic, partition });
    const { offset = null, unfinishedCount } = current.get(name) ?? {};
    const position = {
      currentOffset: offset,
      ...(unfinishedCount !== undefined && { unfinishedCount }),
      logStartOffset: starts.get(name) ?? null,
      logEndOffset: ends.get(name) ?? null,
    };
    return { topic, partition, ...position, lag: partitionLag(position), memberId: owners.get(name) ?? null };
  });
}
