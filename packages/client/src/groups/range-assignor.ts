import type { TopicPartition } from '../partitions.ts';

/** Kafka's `range` strategy: each topic is cut into runs, one for each subscriber, the longer runs first. */
export function assignRanges(
  topicsByMember: ReadonlyMap<string, readonly string[]>,
  partitionCounts: ReadonlyMap<string, number>,
): Map<string, TopicPartition[]> {
  const memberIds = [...topicsByMember.keys()].sort();
  const assignments = new Map(memberIds.map((memberId): [string, TopicPartition[]] => [memberId, []]));
  for (const [topic, partitionCount] of partitionCounts) {
    const subscribers = memberIds.filter((memberId) => topicsByMember.get(memberId)?.includes(topic));
    let partition = 0;
    for (const [index, memberId] of subscribers.entries()) {
      const end = partition + Math.ceil((partitionCount - partition) / (subscribers.length - index));
      for (; partition < end; partition++) assignments.get(memberId)?.push({ topic, partition });
    }
  }
  return assignments;
}
