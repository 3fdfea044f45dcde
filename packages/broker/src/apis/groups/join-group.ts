import { ErrorCode, JoinGroupApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { clientOf, requireGroupId } from './shared.ts';

const FIRST_VERSION_WITH_MEMBER_ID_REQUIRED = 4;
const FIRST_VERSION_WITH_SKIP_ASSIGNMENT = 9;
/** Kafka repeats the member's id with these alone. */
const ECHOING_CODES: readonly number[] = [ErrorCode.INVALID_GROUP_ID, ErrorCode.INVALID_SESSION_TIMEOUT];

/** Answered when the join phase ends, which may take until the rebalance timeout. */
export const joinGroup = defineHandler({
  api: JoinGroupApi,
  authorization: [{ needs: 'Read', on: 'Group' }],
  async handle(request, context) {
    const { broker, apiVersion } = context;
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(request.groupId));
    const reply = await shard.join({
      ...request,
      ...clientOf(context),
      acceptsMemberIdRequired: apiVersion >= FIRST_VERSION_WITH_MEMBER_ID_REQUIRED,
      acceptsSkipAssignment: apiVersion >= FIRST_VERSION_WITH_SKIP_ASSIGNMENT,
    });
    return { protocolName: null, ...reply };
  },
  errorResponse: ({ memberId }, errorCode) => ({
    errorCode,
    memberId: ECHOING_CODES.includes(errorCode) ? memberId : '',
    protocolName: null,
  }),
});
