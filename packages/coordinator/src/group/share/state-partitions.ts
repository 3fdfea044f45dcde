// The partitions for which a share group has state at the share coordinators. Every function here is pure.
import type { ClusterImage, PartitionId } from '@odradek/metadata';
import type { ValueOf } from '@odradek/protocol';
import { deletedTopicTest } from '../../share/deleted-topics.ts';
import type { SHARE_FORMATS } from './records.ts';

type Stored = ValueOf<typeof SHARE_FORMATS.shareStatePartitions.value>;

/**
 * The group notes what it is about to ask of a share coordinator, and then that it has been done. So whichever of
 * the two fails, no state is left that the group does not know of. Only initialized partitions are assigned.
 */
export type Phase = 'initializing' | 'initialized';

export interface StatePartitions {
  /** By topic id, and then by partition. */
  readonly topics: ReadonlyMap<string, ReadonlyMap<number, Phase>>;
  readonly deletingTopicIds: ReadonlySet<string>;
}

export const NO_STATE_PARTITIONS: StatePartitions = { topics: new Map(), deletingTopicIds: new Set() };

export function initializedIn({ topics }: StatePartitions, topicId: string): number[] {
  return inPhase(topics.get(topicId), 'initialized');
}

/** An initialized partition stays so: its state exists, whether or not it is set anew. */
export function withPhase(
  before: StatePartitions,
  ids: readonly PartitionId[],
  phase: Phase,
): StatePartitions {
  const topics = new Map(Array.from(before.topics, ([topicId, phases]) => [topicId, new Map(phases)]));
  const deletingTopicIds = new Set(before.deletingTopicIds);
  for (const { topicId, partition } of ids) {
    const phases = topics.get(topicId) ?? new Map<number, Phase>();
    topics.set(topicId, phases);
    if (phases.get(partition) !== 'initialized') phases.set(partition, phase);
    deletingTopicIds.delete(topicId);
  }
  return { topics, deletingTopicIds };
}

export function withoutTopics(
  before: StatePartitions,
  topicIds: readonly string[],
  phase: 'deleting' | 'deleted',
): StatePartitions {
  const topics = new Map(before.topics);
  const deletingTopicIds = new Set(before.deletingTopicIds);
  for (const topicId of topicIds) {
    topics.delete(topicId);
    if (phase === 'deleting') deletingTopicIds.add(topicId);
    else deletingTopicIds.delete(topicId);
  }
  return { topics, deletingTopicIds };
}

/** The topics of which some state may exist. */
export function topicIdsIn({ topics, deletingTopicIds }: StatePartitions): string[] {
  return [...topics.keys(), ...deletingTopicIds];
}

/** Leaves out the topics that have been deleted, whose state the share coordinators drop by themselves. */
export function toStored({ topics, deletingTopicIds }: StatePartitions, image: ClusterImage): Stored {
  const isDeleted = deletedTopicTest(image);
  const named = (topicIds: Iterable<string>): Stored['deletingTopics'] =>
    [...topicIds]
      .filter((topicId) => !isDeleted(topicId))
      .map((topicId) => ({ topicId, topicName: image.topicById(topicId)?.name ?? '' }));
  const listed = (phase: Phase): Stored['initializedTopics'] =>
    named(topics.keys())
      .map((topic) => ({ ...topic, partitions: inPhase(topics.get(topic.topicId), phase) }))
      .filter(({ partitions }) => partitions.length > 0);
  return {
    initializingTopics: listed('initializing'),
    initializedTopics: listed('initialized'),
    deletingTopics: named(deletingTopicIds),
  };
}

export function fromStored({
  initializingTopics,
  initializedTopics,
  deletingTopics,
}: Stored): StatePartitions {
  const idsOf = (listed: Stored['initializedTopics']): PartitionId[] =>
    listed.flatMap(({ topicId, partitions }) => partitions.map((partition) => ({ topicId, partition })));
  const begun = withPhase(NO_STATE_PARTITIONS, idsOf(initializingTopics), 'initializing');
  const { topics } = withPhase(begun, idsOf(initializedTopics), 'initialized');
  return { topics, deletingTopicIds: new Set(deletingTopics.map(({ topicId }) => topicId)) };
}

function inPhase(phases: ReadonlyMap<number, Phase> | undefined, wanted: Phase): number[] {
  return [...(phases ?? [])]
    .flatMap(([partition, phase]) => (phase === wanted ? partition : []))
    .sort((left, right) => left - right);
}
