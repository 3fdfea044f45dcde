import { LeaveGroupApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { requireGroupId } from './shared.ts';

const FIRST_BATCHED_VERSION = 3;

export const leaveGroup = defineHandler({
  api: LeaveGroupApi,
  authorization: [{ needs: 'Read', on: 'Group' }],
  async handle({ groupId, memberId, members }, { broker, apiVersion }) {
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(groupId));
    if (apiVersion >= FIRST_BATCHED_VERSION) return { members: await shard.leave(groupId, members) };
    const [result] = await shard.leave(groupId, [{ memberId, groupInstanceId: null }]);
    return { errorCode: result?.errorCode };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
