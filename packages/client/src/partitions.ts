export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** As Kafka prints it. It is unique, so it also serves as a key. */
export function partitionName({ topic, partition }: TopicPartition): string {
  return `${topic}-${partition}`;
}

/** Nests a flat list as requests do: each topic's name, with what `map` makes of its items. */
export function byTopic<Item extends TopicPartition, Mapped>(
  items: Iterable<Item>,
  map: (item: Item) => Mapped,
): { topic: string; name: string; partitions: Mapped[] }[] {
  const topics = new Map<string, Mapped[]>();
  for (const item of items) {
    const partitions = topics.get(item.topic) ?? [];
    partitions.push(map(item));
    topics.set(item.topic, partitions);
  }
  // Some APIs call the field `topic` and others `name`. An encoder ignores the one that it lacks.
  return [...topics].map(([topic, partitions]) => ({ topic, name: topic, partitions }));
}
