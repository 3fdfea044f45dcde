import { conditionOfPartition, CONDITIONS } from '@odradek/observer';
import type { PartitionView } from '../../messages.ts';
import { partitionName } from '../live/state.ts';

/** An empty field lets everything through. */
export interface PartitionFilter {
  readonly name: string;
  readonly condition: string;
  readonly leader: string;
}

export function filterPartitions(
  partitions: readonly PartitionView[],
  filter: PartitionFilter,
): PartitionView[] {
  const name = filter.name.trim().toLowerCase();
  return partitions.filter(
    (view) =>
      (!filter.condition || conditionOfPartition(view) === filter.condition) &&
      (!filter.leader || view.leader === Number(filter.leader)) &&
      (!name || partitionName(view).toLowerCase().includes(name)),
  );
}

export function worstFirst(partitions: readonly PartitionView[]): PartitionView[] {
  return CONDITIONS.flatMap((condition) =>
    partitions.filter((view) => conditionOfPartition(view) === condition),
  );
}
