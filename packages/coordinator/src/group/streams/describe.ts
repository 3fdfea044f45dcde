import type { StreamsGroupDescribeApi } from '@odradek/protocol';
import { inOrder } from '../epochs/assignment.ts';
import type { DescriptionIn } from '../membership.ts';
import type { Context } from '../transition.ts';
import type { StreamsGroup } from './streams-group.ts';
import { listTasks, NO_TASKS } from './tasks.ts';
import type { InternalTopic } from './topology.ts';

export type StreamsGroupDescription = Omit<
  DescriptionIn<typeof StreamsGroupDescribeApi>,
  'topologyDescription' | 'topologyDescriptionStatus'
>;

/** Once the topics fit the topology, the internal ones are shown with their sizes. */
export function describeStreamsGroup(
  group: StreamsGroup,
  { groupId, image }: Context,
): StreamsGroupDescription {
  const isSized = group.isReady && !group.plan(image).obstacle;
  const sized = (topics: readonly InternalTopic[]): InternalTopic[] =>
    topics
      .map((topic) =>
        isSized ? { ...topic, partitions: image.topic(topic.name)?.partitions.length ?? 0 } : topic,
      )
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  const subtopologies = group.topology.subtopologies.map((each) => ({
    subtopologyId: each.subtopologyId,
    sourceTopics: inOrder(each.sourceTopics),
    repartitionSinkTopics: inOrder(each.repartitionSinkTopics),
    stateChangelogTopics: sized(each.stateChangelogTopics),
    repartitionSourceTopics: sized(each.repartitionSourceTopics),
  }));
  return {
    ...group.summary(groupId),
    assignorName: 'sticky',
    topology: { epoch: group.topology.epoch, subtopologies },
    members: Array.from(
      group.members.values(),
      ({ id, epoch, profile: { rebalanceTimeoutMs, ...shown }, assigned }) => ({
        ...shown,
        ...group.notes.offsetsOf(id),
        memberId: id,
        memberEpoch: epoch,
        assignment: listTasks(assigned),
        targetAssignment: listTasks(group.targets.get(id) ?? NO_TASKS),
        isClassic: false,
      }),
    ),
  };
}
