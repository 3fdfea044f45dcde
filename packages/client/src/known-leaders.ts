import { type MetadataApi, type ResponseOf, ZERO_UUID } from '@odradek/protocol';

type TopicMetadata = ResponseOf<typeof MetadataApi>['topics'][number];

interface KnownTopic {
  readonly topicId: string;
  readonly partitions: ReadonlyMap<number, { readonly leaderId: number; readonly leaderEpoch: number }>;
}

/** Who leads each partition. A broker that is cut off tells of older leader epochs, and is not believed. */
export class KnownLeaders {
  readonly #topics = new Map<string, KnownTopic>();

  of(topic: string, partition: number): number | undefined {
    const leaderId = this.#topics.get(topic)?.partitions.get(partition)?.leaderId ?? -1;
    return leaderId < 0 ? undefined : leaderId;
  }

  update({ name, topicId, partitions }: TopicMetadata): void {
    const known = this.#topics.get(name ?? '');
    // A topic that is created again has another id, and counts its epochs anew.
    const earlier = topicId !== ZERO_UUID && known?.topicId === topicId ? known.partitions : undefined;
    const newest = partitions.map((told) => {
      const before = earlier?.get(told.partitionIndex);
      return [told.partitionIndex, before && before.leaderEpoch > told.leaderEpoch ? before : told] as const;
    });
    this.#topics.set(name ?? '', { topicId, partitions: new Map(newest) });
  }
}
