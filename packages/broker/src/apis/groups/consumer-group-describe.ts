import { ConsumerGroupDescribeApi, ErrorCode, KafkaError, type ResponseInput } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { explained, orFailure, requireGroupId } from './shared.ts';

type Description = NonNullable<ResponseInput<typeof ConsumerGroupDescribeApi>['groups']>[number];

/** A classic group gets GROUP_ID_NOT_FOUND, on which clients ask with DescribeGroups. */
export const consumerGroupDescribe = defineHandler({
  api: ConsumerGroupDescribeApi,
  authorization: [
    { needs: 'Describe', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that the group is assigned' },
  ],
  async handle({ groupIds, includeAuthorizedOperations }, { broker, access }) {
    const describe = async (groupId: string): Promise<Description> => {
      const shard = await broker.groupCoordinator.shardFor(requireGroupId(groupId));
      const group = shard.describeConsumerGroup(groupId);
      const topics = group.members.flatMap((member) => [
        ...member.assignment.topicPartitions,
        ...member.targetAssignment.topicPartitions,
      ]);
      if (
        ![...new Set(topics.map(({ topicName }) => topicName))].every((name) =>
          access.check('Describe', 'Topic', name),
        )
      ) {
        throw new KafkaError(
          ErrorCode.TOPIC_AUTHORIZATION_FAILED,
          'The group is assigned a topic that the client may not describe.',
        );
      }
      if (!includeAuthorizedOperations) return group;
      return { ...group, authorizedOperations: access.authorizedOperations('Group', groupId) };
    };
    const descriptions = [...new Set(groupIds)].map((groupId) =>
      orFailure(
        () => describe(groupId),
        (error) => ({ groupId, ...explained(error) }),
      ),
    );
    return { groups: await Promise.all(descriptions) };
  },
  errorResponse: ({ groupIds }, errorCode) => ({
    groups: groupIds.map((groupId) => ({ groupId, errorCode })),
  }),
});
