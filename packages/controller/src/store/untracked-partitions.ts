// No crash can be recorded in a state that is unreadable. So each write lists those states, and a controller that
// finds one written again, before any predecessor saw that, knows not to trust its ISR and eligible leaders.
import { isStateUnreadable, type TopicImage } from '@odradek/metadata';
import { NEW_PARTITION } from '../decisions/partition.ts';
import { unreadablePartition } from './topic-loader.ts';

/** The list goes into every multi. */
const MAX_ENTRIES = 100;
const EVERY_TOPIC = '*';

export const hasUnreadableState = ({ partitions }: TopicImage): boolean => partitions.some(isStateUnreadable);

/** `topic/partition`, or `topic` for all of its partitions. A list that would be too long is made coarser. */
export function listUntracked(topics: readonly TopicImage[]): string[] {
  const affected = topics.filter(hasUnreadableState);
  if (affected.length > MAX_ENTRIES) return [EVERY_TOPIC];
  const entries = affected.flatMap(({ name, partitions }) =>
    partitions.every(isStateUnreadable)
      ? name
      : partitions.filter(isStateUnreadable).map(({ partition }) => `${name}/${partition}`),
  );
  return entries.length > MAX_ENTRIES ? affected.map(({ name }) => name) : entries;
}

/** Leaves the listed partitions offline, to be restored like any whose znode an operator has written. */
export function withUntracked(topic: TopicImage, untracked: ReadonlySet<string>): TopicImage {
  if (untracked.size === 0) return topic;
  const isListed = (partition: number): boolean =>
    [EVERY_TOPIC, topic.name, `${topic.name}/${partition}`].some((entry) => untracked.has(entry));
  const partitions = topic.partitions.map((state) =>
    state.partitionEpoch !== NEW_PARTITION && isListed(state.partition)
      ? unreadablePartition(state.partition, state)
      : state,
  );
  return { ...topic, partitions };
}
