import { DescribeGroupsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { orFailure } from './shared.ts';

/** An unknown group is described as Dead, with no error. */
export const describeGroups = defineHandler({
  api: DescribeGroupsApi,
  authorization: [{ needs: 'Describe', on: 'Group' }],
  async handle({ groups, includeAuthorizedOperations }, { broker, access }) {
    const descriptions = [...new Set(groups)].map((groupId) =>
      orFailure<{ groupId?: string; errorCode?: number }>(
        async () => {
          const shard = await broker.groupCoordinator.shardFor(groupId);
          const authorizedOperations = includeAuthorizedOperations
            ? access.authorizedOperations('Group', groupId)
            : undefined;
          return { ...shard.describeGroup(groupId), authorizedOperations };
        },
        ({ code }) => ({ groupId, errorCode: code }),
      ),
    );
    return { groups: await Promise.all(descriptions) };
  },
  errorResponse: ({ groups }, errorCode) => ({ groups: groups.map((groupId) => ({ groupId, errorCode })) }),
});
