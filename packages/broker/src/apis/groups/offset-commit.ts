import { OffsetCommitApi, type RequestOf, type ResponseInput } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** Answered once every in-sync replica has the commit. */
export const offsetCommit = defineHandler({
  api: OffsetCommitApi,
  authorization: [
    { needs: 'Read', on: 'Group' },
    { needs: 'Read', on: 'Topic' },
  ],
  async handle(request, { broker }) {
    const shard = await broker.groupCoordinator.shardFor(request.groupId);
    return { topics: await shard.commitOffsets(request) };
  },
  errorResponse: failCommit,
});

export function failCommit(
  { topics }: Pick<RequestOf<typeof OffsetCommitApi>, 'topics'>,
  errorCode: number,
): ResponseInput<typeof OffsetCommitApi> {
  return {
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
    })),
  };
}
