import { ShareGroupDescribeApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { describeEach, refuseEach } from './describe-each.ts';

export const shareGroupDescribe = defineHandler({
  api: ShareGroupDescribeApi,
  authorization: [
    { needs: 'Describe', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that the group is assigned' },
  ],
  handle: (request, context) =>
    describeEach(
      request,
      context,
      (shard, groupId) => shard.describeShareGroup(groupId),
      ({ members }) =>
        members.flatMap(({ assignment }) => assignment.topicPartitions.map(({ topicName }) => topicName)),
    ),
  errorResponse: refuseEach,
});
