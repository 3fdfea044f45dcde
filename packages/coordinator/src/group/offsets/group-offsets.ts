import type { TopicPartition } from '@odradek/metadata';
import type { CommittedOffset } from '../records.ts';
import { type OffsetEntry, PendingOffsets } from './pending-offsets.ts';

/** One group's offsets, whatever protocol its members speak. Only records and markers change them. */
export class GroupOffsets {
  readonly pending = new PendingOffsets();
  readonly #byTopic = new Map<string, Map<number, CommittedOffset>>();

  get isEmpty(): boolean {
    return this.#byTopic.size === 0 && this.pending.isEmpty;
  }

  get size(): number {
    let size = 0;
    for (const partitions of this.#byTopic.values()) size += partitions.size;
    return size;
  }

  get(topic: string, partition: number): CommittedOffset | undefined {
    return this.#byTopic.get(topic)?.get(partition);
  }

  entries(): OffsetEntry[] {
    return [...this.#byTopic].flatMap(([topic, partitions]) =>
      Array.from(partitions, ([partition, committed]) => ({ topic, partition, committed })),
    );
  }

  /** A commit in a transaction comes with its producer's id. Null deletes. */
  replay({ topic, partition }: TopicPartition, committed: CommittedOffset | null, producerId?: number): void {
    if (!committed) {
      const partitions = this.#byTopic.get(topic);
      if (partitions?.delete(partition) && partitions.size === 0) this.#byTopic.delete(topic);
      this.pending.delete({ topic, partition });
    } else if (producerId === undefined) {
      this.#set({ topic, partition, committed });
      this.pending.overtake({ topic, partition });
    } else this.pending.add(producerId, { topic, partition, committed });
  }

  replayMarker(producerId: number, isCommit: boolean): void {
    for (const entry of this.pending.settle(producerId, isCommit)) this.#set(entry);
  }

  #set({ topic, partition, committed }: OffsetEntry): void {
    const partitions = this.#byTopic.get(topic) ?? new Map<number, CommittedOffset>();
    this.#byTopic.set(topic, partitions.set(partition, committed));
  }
}
