import type { ConsumerGroupDescribeApi } from '@odradek/protocol';
import { byNamedTopic } from '../epochs/assignment.ts';
import type { DescriptionIn } from '../membership.ts';
import type { Context } from '../transition.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { isClassic } from './member.ts';
import { electAssignor } from './rebalance.ts';

const MemberType = { CLASSIC: 0, CONSUMER: 1 } as const;

export type ConsumerGroupDescription = DescriptionIn<typeof ConsumerGroupDescribeApi>;

/** ConsumerGroupDescribe. A member's assignment includes what it has yet to give up. */
export function describeConsumerGroup(
  group: ConsumerGroup,
  { groupId, settings, image }: Context,
): ConsumerGroupDescription {
  return {
    ...group.summary(groupId),
    assignorName: electAssignor(group, settings),
    members: Array.from(group.members.values(), (member) => {
      const { id, epoch, assigned, revoking, profile } = member;
      const { rebalanceTimeoutMs, serverAssignor, classicMemberMetadata, ...shown } = profile;
      return {
        ...shown,
        memberId: id,
        memberEpoch: epoch,
        assignment: { topicPartitions: byNamedTopic([...assigned.keys(), ...revoking.keys()], image) },
        targetAssignment: { topicPartitions: byNamedTopic(group.targets.get(id) ?? [], image) },
        memberType: isClassic(member) ? MemberType.CLASSIC : MemberType.CONSUMER,
      };
    }),
  };
}
