export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

export interface PartitionOffset extends TopicPartition {
  readonly offset: number;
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
  const topics = groupBy(items, ({ topic }) => topic);
  // Some APIs call the field `topic` and others `name`. An encoder ignores the one that it lacks.
  return [...topics].map(([topic, members]) => ({
    topic,
    name: topic,
    partitions: members.map((item) => map(item)),
  }));
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
