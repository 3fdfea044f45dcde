import type { ShareGroupDescribeApi } from '@odradek/protocol';
import { byNamedTopic } from '../epochs/assignment.ts';
import type { DescriptionIn } from '../membership.ts';
import type { Context } from '../transition.ts';
import type { ShareGroup } from './share-group.ts';

export type ShareGroupDescription = DescriptionIn<typeof ShareGroupDescribeApi>;

export function describeShareGroup(group: ShareGroup, { groupId, image }: Context): ShareGroupDescription {
  return {
    ...group.summary(groupId),
    assignorName: 'simple',
    members: Array.from(group.members.values(), ({ id, epoch, profile, assigned }) => ({
      ...profile,
      memberId: id,
      memberEpoch: epoch,
      assignment: { topicPartitions: byNamedTopic(assigned, image) },
    })),
  };
}
