import { ErrorCode, SyncGroupApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { requireGroupId } from './shared.ts';

const FIRST_VERSION_WITH_PROTOCOL = 5;

/** Answered once the leader's assignment is replicated. */
export const syncGroup = defineHandler({
  api: SyncGroupApi,
  authorization: [{ needs: 'Read', on: 'Group' }],
  async handle(request, { broker, apiVersion }) {
    const namesProtocol = request.protocolType !== null && request.protocolName !== null;
    if (apiVersion >= FIRST_VERSION_WITH_PROTOCOL && !namesProtocol) {
      return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
    }
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(request.groupId));
    return shard.sync(request);
  },
  // Clients do not expect a load in this answer. The rebalance was lost with the old coordinator anyway.
  errorResponse: (_request, errorCode) => ({
    errorCode:
      errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS ? ErrorCode.REBALANCE_IN_PROGRESS : errorCode,
  }),
});
