import { AlterShareGroupOffsetsApi, ErrorCode, type ResponseInput, ZERO_UUID } from '@odradek/protocol';
import { explained, orFailure, requireGroupId } from '../groups/shared.ts';
import { defineHandler } from '../handler.ts';

/** Stands for share.auto.offset.reset. */
const MIN_START_OFFSET = -1;

export const alterShareGroupOffsets = defineHandler({
  api: AlterShareGroupOffsetsApi,
  authorization: [
    { needs: 'Read', on: 'Group' },
    { needs: 'Read', on: 'Topic', askedByHandler: 'each that is named' },
  ],
  handle: ({ groupId, topics }, { broker, access }) =>
    orFailure<ResponseInput<typeof AlterShareGroupOffsetsApi>>(async () => {
      const { shareOffsets } = await broker.groupCoordinator.shardFor(requireGroupId(groupId));
      const responses = topics.map(({ topicName, partitions }) => {
        const isAllowed = access.check('Read', 'Topic', topicName);
        const topic = isAllowed ? broker.metadataCache.topic(topicName) : undefined;
        const refusalOf = (partition: number, startOffset: number): number => {
          if (!isAllowed) return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
          if (!topic?.partitions[partition]) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
          const isOffset = startOffset >= MIN_START_OFFSET && Number.isSafeInteger(startOffset);
          return isOffset ? ErrorCode.NONE : ErrorCode.INVALID_REQUEST;
        };
        const topicId = topic?.id ?? ZERO_UUID;
        return {
          topicName,
          topicId,
          partitions: partitions.map(({ partitionIndex, startOffset }) => ({
            partitionIndex,
            errorCode: refusalOf(partitionIndex, startOffset),
            wanted: { topicId, partition: partitionIndex, startOffset },
          })),
        };
      });
      const valid = responses.flatMap(({ partitions }) => partitions).filter(({ errorCode }) => !errorCode);
      const errorCodes = await shareOffsets.alter(
        groupId,
        valid.map(({ wanted }) => wanted),
      );
      valid.forEach(
        (result, index) => (result.errorCode = errorCodes[index] ?? ErrorCode.UNKNOWN_SERVER_ERROR),
      );
      return { responses };
    }, explained),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
