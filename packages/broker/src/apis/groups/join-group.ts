import { JoinGroupApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { requireGroupId } from './shared.ts';

const FIRST_VERSION_WITH_MEMBER_ID_REQUIRED = 4;
const FIRST_VERSION_WITH_SKIP_ASSIGNMENT = 9;

/** Answered when the join phase ends, which may take until the rebalance timeout. */
export const joinGroup = defineHandler({
  api: JoinGroupApi,
  authorization: [{ needs: 'Read', on: 'Group' }],
  async handle(request, { broker, connection, clientId, apiVersion }) {
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(request.groupId));
    const reply = await shard.join({
      ...request,
      clientId: clientId ?? '',
      // As Java prints an address, which is what Kafka's tools show.
      clientHost: `/${connection.clientHost}`,
      acceptsMemberIdRequired: apiVersion >= FIRST_VERSION_WITH_MEMBER_ID_REQUIRED,
      acceptsSkipAssignment: apiVersion >= FIRST_VERSION_WITH_SKIP_ASSIGNMENT,
    });
    return { protocolName: null, ...reply };
  },
  errorResponse: ({ memberId }, errorCode) => ({ errorCode, memberId, protocolName: null }),
});
