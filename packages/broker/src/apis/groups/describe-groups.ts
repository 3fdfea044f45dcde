import { DescribeGroupsApi, KafkaError } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { orFailure } from './shared.ts';

const FIRST_VERSION_WITH_NOT_FOUND = 6;

/** An unknown group, or one of another type, is described as Dead. */
export const describeGroups = defineHandler({
  api: DescribeGroupsApi,
  authorization: [{ needs: 'Describe', on: 'Group' }],
  async handle({ groups, includeAuthorizedOperations }, { broker, access, apiVersion }) {
    const descriptions = [...new Set(groups)].map((groupId) =>
      orFailure<{ groupId?: string; errorCode?: number }>(
        async () => {
          const shard = await broker.groupCoordinator.shardFor(groupId);
          const authorizedOperations = includeAuthorizedOperations
            ? access.authorizedOperations('Group', groupId)
            : undefined;
          try {
            return { ...shard.describeGroup(groupId), authorizedOperations };
          } catch (error) {
            if (!(error instanceof KafkaError)) throw error;
            const dead = { groupId, groupState: 'Dead' };
            if (apiVersion < FIRST_VERSION_WITH_NOT_FOUND) return { ...dead, authorizedOperations };
            return { ...dead, errorCode: error.code, errorMessage: error.message };
          }
        },
        ({ code }) => ({ groupId, errorCode: code }),
      ),
    );
    return { groups: await Promise.all(descriptions) };
  },
  errorResponse: ({ groups }, errorCode) => ({ groups: groups.map((groupId) => ({ groupId, errorCode })) }),
});
