import { ConsumerGroupDescribeApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { describeEach, refuseEach } from './describe-each.ts';

/** A classic group gets GROUP_ID_NOT_FOUND, on which clients ask with DescribeGroups. */
export const consumerGroupDescribe = defineHandler({
  api: ConsumerGroupDescribeApi,
  authorization: [
    { needs: 'Describe', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that the group is assigned' },
  ],
  handle: (request, context) =>
    describeEach(
      request,
      context,
      (shard, groupId) => shard.describeConsumerGroup(groupId),
      ({ members }) =>
        members
          .flatMap((member) => [
            ...member.assignment.topicPartitions,
            ...member.targetAssignment.topicPartitions,
          ])
          .map(({ topicName }) => topicName),
    ),
  errorResponse: refuseEach,
});
