import type { MetadataCache, Outcome, TopicPartition } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { forwardValid } from '../forward.ts';

const UNKNOWN: Outcome = {
  errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  errorMessage: 'This partition does not exist',
};

/**
 * Asks the controller about each partition that exists, and about the last entry for one that is repeated.
 * So no request gives the controller more work than the cluster has partitions.
 */
export async function forwardPartitions<Item extends TopicPartition>(
  items: readonly Item[],
  cache: MetadataCache,
  send: (items: Item[]) => Promise<readonly Outcome[]>,
): Promise<{ item: Item; outcome: Outcome }[]> {
  const known = new Map<object, Item>();
  const unknown: { item: Item; outcome: Outcome }[] = [];
  for (const item of items) {
    const state = cache.topic(item.topic)?.partitions[item.partition];
    if (state) known.set(state, item);
    else unknown.push({ item, outcome: UNKNOWN });
  }
  return [...(await forwardValid([...known.values()], (item) => item, send)), ...unknown];
}
