import type { PartitionId } from '@odradek/metadata';

/** Lists each topic once, in the order in which they first occur. */
export function byTopicId<Item extends PartitionId, Listed>(
  items: readonly Item[],
  toListed: (item: Item) => Listed,
): { topicId: string; partitions: Listed[] }[] {
  const topics = new Map<string, Listed[]>();
  for (const item of items) {
    const partitions = topics.get(item.topicId) ?? [];
    topics.set(item.topicId, partitions);
    partitions.push(toListed(item));
  }
  return Array.from(topics, ([topicId, partitions]) => ({ topicId, partitions }));
}
