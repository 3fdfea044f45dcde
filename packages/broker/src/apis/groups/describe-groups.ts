import { DescribeGroupsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { orFailure } from './shared.ts';

/** The bits of READ, DELETE and DESCRIBE, and of DESCRIBE_CONFIGS and ALTER_CONFIGS: all that a group has. */
const ALL_GROUP_OPERATIONS = (1 << 3) | (1 << 6) | (1 << 8) | (1 << 10) | (1 << 11);

/** An unknown group is described as Dead, with no error. */
export const describeGroups = defineHandler({
  api: DescribeGroupsApi,
  async handle({ groups, includeAuthorizedOperations }, { broker }) {
    const authorizedOperations = includeAuthorizedOperations ? ALL_GROUP_OPERATIONS : undefined;
    const descriptions = [...new Set(groups)].map((groupId) =>
      orFailure<{ groupId?: string; errorCode?: number }>(
        async () => {
          const shard = await broker.groupCoordinator.shardFor(groupId);
          return { ...shard.describeGroup(groupId), authorizedOperations };
        },
        ({ code }) => ({ groupId, errorCode: code }),
      ),
    );
    return { groups: await Promise.all(descriptions) };
  },
  errorResponse: ({ groups }, errorCode) => ({ groups: groups.map((groupId) => ({ groupId, errorCode })) }),
});
