import type { TopicPartition } from '@odradek/metadata';

/** Kafka's OffsetCommitValue. */
export interface CommittedOffset {
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly metadata: string;
  readonly commitTimestamp: number;
  /** -1, unless the commit named its own retention time. */
  readonly expireTimestamp: number;
  /** Tells a topic from a later one of the same name. ZERO_UUID where the record has no room for it. */
  readonly topicId: string;
}

export interface OffsetEntry extends TopicPartition {
  readonly committed: CommittedOffset;
}

/** One group's commits. */
export class CommittedOffsets {
  readonly #byTopic = new Map<string, Map<number, CommittedOffset>>();

  get size(): number {
    let size = 0;
    for (const partitions of this.#byTopic.values()) size += partitions.size;
    return size;
  }

  get(topic: string, partition: number): CommittedOffset | undefined {
    return this.#byTopic.get(topic)?.get(partition);
  }

  set(topic: string, partition: number, committed: CommittedOffset): void {
    const partitions = this.#byTopic.get(topic) ?? new Map<number, CommittedOffset>();
    this.#byTopic.set(topic, partitions.set(partition, committed));
  }

  delete(topic: string, partition: number): void {
    const partitions = this.#byTopic.get(topic);
    if (partitions?.delete(partition) && partitions.size === 0) this.#byTopic.delete(topic);
  }

  entries(): OffsetEntry[] {
    return [...this.#byTopic].flatMap(([topic, partitions]) =>
      Array.from(partitions, ([partition, committed]) => ({ topic, partition, committed })),
    );
  }
}
