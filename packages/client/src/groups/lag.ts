import { partitionName, type TopicPartition } from '../partitions.ts';

/** Where a group stands on one partition. Null is an offset that was never committed, or could not be read. */
export interface GroupPosition {
  readonly currentOffset: number | null;
  readonly logStartOffset: number | null;
  readonly logEndOffset: number | null;
  /** The lag of a share group, as its broker counts it. */
  readonly unfinishedCount?: number;
}

/** Bounds on the records that a group has yet to consume. `max` is null if there is no telling. */
export interface Lag {
  readonly min: number;
  readonly max: number | null;
}

/**
 * The partitions that a group has committed or is assigned, and the rest of their topics: records wait there too
 * while the group is empty or rebalancing.
 */
export function partitionsOfGroup(
  used: readonly TopicPartition[],
  existing: readonly TopicPartition[],
): TopicPartition[] {
  const topics = new Set(used.map(({ topic }) => topic));
  const all = [...used, ...existing.filter(({ topic }) => topics.has(topic))];
  return [...new Map(all.map((it) => [partitionName(it), it])).values()];
}

export function partitionLag({
  currentOffset,
  logEndOffset,
  unfinishedCount,
}: Omit<GroupPosition, 'logStartOffset'>): number | null {
  if (unfinishedCount !== undefined) return unfinishedCount;
  // A commit can be newer than the last look at the log's end.
  return currentOffset === null || logEndOffset === null ? null : Math.max(logEndOffset - currentOffset, 0);
}

/** Without a commit, a consumer may be anywhere in a partition: only it knows its auto.offset.reset. */
export function totalLag(positions: readonly GroupPosition[]): Lag {
  let min = 0;
  let max = positions.length > 0 ? 0 : null;
  for (const position of positions) {
    const most = partitionLag({
      ...position,
      currentOffset: position.currentOffset ?? position.logStartOffset,
    });
    min += partitionLag(position) ?? 0;
    max = max === null || most === null ? null : max + most;
  }
  return { min, max };
}
