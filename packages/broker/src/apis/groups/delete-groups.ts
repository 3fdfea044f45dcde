import { DeleteGroupsApi, ErrorCode } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { orFailure } from './shared.ts';

export const deleteGroups = defineHandler({
  api: DeleteGroupsApi,
  authorization: [{ needs: 'Delete', on: 'Group' }],
  async handle({ groupsNames }, { broker }) {
    const results = [...new Set(groupsNames)].map((groupId) =>
      orFailure<{ groupId: string; errorCode: number }>(
        async () => {
          const shard = await broker.groupCoordinator.shardFor(groupId);
          await shard.deleteGroup(groupId);
          return { groupId, errorCode: ErrorCode.NONE };
        },
        ({ code }) => ({ groupId, errorCode: code }),
      ),
    );
    return { results: await Promise.all(results) };
  },
  errorResponse: ({ groupsNames }, errorCode) => ({
    results: groupsNames.map((groupId) => ({ groupId, errorCode })),
  }),
});
