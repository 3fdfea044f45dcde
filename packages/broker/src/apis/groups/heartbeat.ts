import { ErrorCode, HeartbeatApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { requireGroupId } from './shared.ts';

export const heartbeat = defineHandler({
  api: HeartbeatApi,
  authorization: [{ needs: 'Read', on: 'Group' }],
  async handle(request, { broker }) {
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(request.groupId));
    return { errorCode: shard.heartbeat(request) };
  },
  // No session runs during a load, so the member may as well keep consuming.
  errorResponse: (_request, errorCode) => ({
    errorCode: errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS ? ErrorCode.NONE : errorCode,
  }),
});
