import type { TopicPartition } from '@odradek/metadata';
import type { CommittedOffset } from '../records.ts';

export interface OffsetEntry extends TopicPartition {
  readonly committed: CommittedOffset;
}

interface PendingCommit {
  readonly producerId: number;
  readonly entry: OffsetEntry;
  /** A later record for the same partition has taken effect. */
  isOvertaken: boolean;
}

/**
 * One group's commits that wait for their transactions to end.
 *
 * Of two commits for a partition, the one whose record is later in the log wins, whichever takes effect later.
 * Compaction keeps the later record, so any other rule would give a different answer after a reload.
 */
export class PendingOffsets {
  /** By partition, each list in the order of the log. */
  readonly #commits = new Map<string, PendingCommit[]>();

  get isEmpty(): boolean {
    return this.#commits.size === 0;
  }

  has(partition: TopicPartition): boolean {
    return !this.isEmpty && this.#commits.has(keyOf(partition));
  }

  partitions(): TopicPartition[] {
    return [...this.#commits.values()].flatMap(([first]) => first?.entry ?? []);
  }

  add(producerId: number, entry: OffsetEntry): void {
    const key = keyOf(entry);
    const others = this.#commits.get(key)?.filter((commit) => commit.producerId !== producerId) ?? [];
    this.#commits.set(key, [...others, { producerId, entry, isOvertaken: false }]);
  }

  /** For a commit outside any transaction. */
  overtake(partition: TopicPartition): void {
    if (this.isEmpty) return;
    for (const commit of this.#commits.get(keyOf(partition)) ?? []) commit.isOvertaken = true;
  }

  delete(partition: TopicPartition): void {
    this.#commits.delete(keyOf(partition));
  }

  /** Ends a producer's transaction, and returns the commits that now take effect. */
  settle(producerId: number, isCommit: boolean): OffsetEntry[] {
    const effective: OffsetEntry[] = [];
    for (const [key, commits] of this.#commits) {
      const index = commits.findIndex((commit) => commit.producerId === producerId);
      const [own] = index < 0 ? [] : commits.splice(index, 1);
      if (commits.length === 0) this.#commits.delete(key);
      if (!own || own.isOvertaken || !isCommit) continue;
      effective.push(own.entry);
      for (const earlier of commits.slice(0, index)) earlier.isOvertaken = true;
    }
    return effective;
  }
}

export function keyOf({ topic, partition }: TopicPartition): string {
  return `${topic}:${partition}`;
}
