import { DeleteShareGroupOffsetsApi, ErrorCode, type ResponseInput, ZERO_UUID } from '@odradek/protocol';
import { explained, orFailure, requireGroupId } from '../groups/shared.ts';
import { defineHandler } from '../handler.ts';

export const deleteShareGroupOffsets = defineHandler({
  api: DeleteShareGroupOffsetsApi,
  authorization: [
    { needs: 'Delete', on: 'Group' },
    { needs: 'Read', on: 'Topic', askedByHandler: 'each that is named' },
  ],
  handle: ({ groupId, topics }, { broker, access }) =>
    orFailure<ResponseInput<typeof DeleteShareGroupOffsetsApi>>(async () => {
      const { shareOffsets } = await broker.groupCoordinator.shardFor(requireGroupId(groupId));
      const asked = topics.map(({ topicName }) => {
        const isAllowed = access.check('Read', 'Topic', topicName);
        const topicId = isAllowed ? broker.metadataCache.topic(topicName)?.id : undefined;
        return { topicName, isAllowed, topicId: topicId ?? ZERO_UUID };
      });
      const errorCodes = await shareOffsets.delete(
        groupId,
        asked.map(({ topicId }) => topicId),
      );
      const responses = asked.map(({ isAllowed, topicName, topicId }, index) => ({
        topicName,
        topicId: errorCodes[index] === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION ? ZERO_UUID : topicId,
        errorCode: isAllowed ? errorCodes[index] : ErrorCode.TOPIC_AUTHORIZATION_FAILED,
      }));
      return { responses };
    }, explained),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
