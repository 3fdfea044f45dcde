import type { ClusterImage } from '@odradek/metadata';
import { ErrorCode, type OffsetFetchApi, type ResponseOf } from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { CommittedOffset } from '../records.ts';
import { isOrphaned } from './expiry.ts';

export interface WantedTopic {
  readonly name: string;
  readonly partitionIndexes: readonly number[];
}

export interface FetchedTopic {
  readonly name: string;
  readonly topicId: string | undefined;
  readonly partitions: readonly FetchedOffset[];
}

type Answer = ResponseOf<typeof OffsetFetchApi>['topics'][number]['partitions'][number];
type FetchedOffset = Omit<Answer, 'errorCode'> & Partial<Answer>;

/** OffsetFetch. Every partition asked for is listed, with -1 if it has no commit; null asks for all commits. */
export function fetchOffsets(
  group: Group,
  wanted: readonly WantedTopic[] | null,
  image: ClusterImage,
): FetchedTopic[] {
  if (wanted === null) return allOffsets(group, image);
  return Array.from(withoutRepeats(wanted), ([name, partitionIndexes]) => ({
    name,
    topicId: image.topic(name)?.id,
    partitions: Array.from(partitionIndexes, (partition) => {
      const committed = group.offsets.get(name, partition);
      const isValid = committed && !isOrphaned({ topic: name, partition, committed }, image);
      return toFetched(partition, isValid ? committed : undefined);
    }),
  }));
}

/** A consumer that started from an offset which a transaction is about to move would process records twice. */
export function withholdUnstable(group: Group, topics: readonly FetchedTopic[]): FetchedTopic[] {
  return topics.map(({ partitions, ...topic }) => ({
    ...topic,
    partitions: partitions.map((fetched) => {
      if (!group.offsets.pending.has({ topic: topic.name, partition: fetched.partitionIndex }))
        return fetched;
      return { ...toFetched(fetched.partitionIndex, undefined), errorCode: ErrorCode.UNSTABLE_OFFSET_COMMIT };
    }),
  }));
}

/** Each repeat would cost the request four bytes, and the answer a copy of the commit's metadata. */
function withoutRepeats(wanted: readonly WantedTopic[]): Map<string, Set<number>> {
  const byTopic = new Map<string, Set<number>>();
  for (const { name, partitionIndexes } of wanted) {
    const partitions = byTopic.get(name) ?? new Set();
    byTopic.set(name, partitions);
    for (const partition of partitionIndexes) partitions.add(partition);
  }
  return byTopic;
}

function allOffsets(group: Group, image: ClusterImage): FetchedTopic[] {
  const byTopic = new Map<string, FetchedOffset[]>();
  for (const entry of group.offsets.entries()) {
    if (isOrphaned(entry, image)) continue;
    const partitions = byTopic.get(entry.topic) ?? [];
    partitions.push(toFetched(entry.partition, entry.committed));
    byTopic.set(entry.topic, partitions);
  }
  return Array.from(byTopic, ([name, partitions]) => ({ name, topicId: image.topic(name)?.id, partitions }));
}

function toFetched(partitionIndex: number, committed: CommittedOffset | undefined): FetchedOffset {
  return {
    partitionIndex,
    committedOffset: committed?.offset ?? -1,
    committedLeaderEpoch: committed?.leaderEpoch ?? -1,
    metadata: committed?.metadata ?? '',
  };
}
