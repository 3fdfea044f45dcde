import type { PartitionLog } from './log/partition-log.ts';

/** Logs by topic id and partition. A look-up builds no key. */
export class LogTable {
  readonly #topics = new Map<string, Map<number, PartitionLog>>();

  get(topicId: string, partition: number): PartitionLog | undefined {
    return this.#topics.get(topicId)?.get(partition);
  }

  add(log: PartitionLog): void {
    const partitions = this.#topics.get(log.topicId) ?? new Map<number, PartitionLog>();
    this.#topics.set(log.topicId, partitions.set(log.partition, log));
  }

  /** Does nothing if another log has taken its place. */
  remove(log: PartitionLog): void {
    const partitions = this.#topics.get(log.topicId);
    if (partitions?.get(log.partition) !== log) return;
    partitions.delete(log.partition);
    if (partitions.size === 0) this.#topics.delete(log.topicId);
  }

  all(): PartitionLog[] {
    return [...this.#topics.values()].flatMap((partitions) => [...partitions.values()]);
  }
}
