import { conditionOfPartition, CONDITIONS, type PartitionCondition } from '@odradek/observer';
import type { PartitionView } from '../../messages.ts';
import { partitionName } from '../live/state.ts';

/** An empty field lets everything through. */
export interface PartitionFilter {
  readonly name: string;
  readonly condition: string;
  readonly leader: string;
}

const byCondition = (id: PartitionCondition, label: string) => ({
  id,
  label,
  test: (view: PartitionView) => conditionOfPartition(view) === id,
});

/** The first three are the conditions that the summary counts. A replica can be offline while its partition is not. */
export const CONDITION_FILTERS = [
  byCondition('healthy', 'Healthy'),
  byCondition('under-replicated', 'Under-replicated'),
  byCondition('offline', 'Offline: no leader'),
  {
    id: 'offline-replica',
    label: 'With an offline replica',
    test: ({ replicas }: PartitionView): boolean => replicas.some(({ status }) => status === 'offline'),
  },
];

export function filterPartitions(
  partitions: readonly PartitionView[],
  filter: PartitionFilter,
): PartitionView[] {
  const name = filter.name.trim().toLowerCase();
  const condition = CONDITION_FILTERS.find(({ id }) => id === filter.condition);
  return partitions.filter(
    (view) =>
      (condition?.test(view) ?? true) &&
      (!filter.leader || view.leader === Number(filter.leader)) &&
      (!name || partitionName(view).toLowerCase().includes(name)),
  );
}

export function worstFirst(partitions: readonly PartitionView[]): PartitionView[] {
  return CONDITIONS.flatMap((condition) =>
    partitions.filter((view) => conditionOfPartition(view) === condition),
  );
}

/** The partition of that very name, then those of the topic of that name, then the others. */
export function exactFirst(partitions: readonly PartitionView[], search: string): readonly PartitionView[] {
  const name = search.trim().toLowerCase();
  if (!name) return partitions;
  const rank = (view: PartitionView) =>
    partitionName(view).toLowerCase() === name ? 0 : view.topic.toLowerCase() === name ? 1 : 2;
  return partitions.toSorted((left, right) => rank(left) - rank(right));
}
