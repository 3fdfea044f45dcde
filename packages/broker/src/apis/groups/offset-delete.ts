import { ErrorCode, OffsetDeleteApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { requireGroupId } from './shared.ts';

export const offsetDelete = defineHandler({
  api: OffsetDeleteApi,
  authorization: [
    { needs: 'Delete', on: 'Group' },
    { needs: 'Read', on: 'Topic' },
  ],
  async handle(request, { broker }) {
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(request.groupId));
    return { topics: await shard.deleteOffsets(request) };
  },
  errorResponse({ topics }, errorCode) {
    if (errorCode !== ErrorCode.TOPIC_AUTHORIZATION_FAILED) return { errorCode };
    return {
      topics: topics.map(({ name, partitions }) => ({
        name,
        partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
      })),
    };
  },
});
