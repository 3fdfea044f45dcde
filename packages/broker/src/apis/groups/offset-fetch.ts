import type { WantedTopic } from '@odradek/coordinator';
import { OffsetFetchApi } from '@odradek/protocol';
import { distinctBy } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { orFailure } from './shared.ts';

const FIRST_BATCHED_VERSION = 8;

/** Never answers "no commit" for a group that is not loaded, since that would reset its consumers. */
export const offsetFetch = defineHandler({
  api: OffsetFetchApi,
  async handle(request, { broker, apiVersion }) {
    const fetchGroup = async (groupId: string, wanted: readonly WantedTopic[] | null) => {
      const shard = await broker.groupCoordinator.shardFor(groupId);
      return { groupId, topics: await shard.fetchOffsets(groupId, wanted) };
    };
    if (apiVersion < FIRST_BATCHED_VERSION) return fetchGroup(request.groupId, request.topics);
    const { distinct } = distinctBy(request.groups, ({ groupId }) => groupId);
    const groups = distinct.map(({ groupId, topics }) =>
      orFailure<{ groupId: string; errorCode?: number }>(
        () => fetchGroup(groupId, topics),
        ({ code }) => ({ groupId, errorCode: code }),
      ),
    );
    return { groups: await Promise.all(groups) };
  },
  errorResponse: ({ topics, groups }, errorCode) => ({
    errorCode,
    // Version 1 has no error but the partitions'.
    topics: topics?.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({
        partitionIndex,
        committedOffset: -1,
        errorCode,
      })),
    })),
    groups: groups.map(({ groupId }) => ({ groupId, errorCode })),
  }),
});
