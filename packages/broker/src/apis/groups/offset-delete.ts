import { OffsetDeleteApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { requireGroupId } from './shared.ts';

export const offsetDelete = defineHandler({
  api: OffsetDeleteApi,
  async handle(request, { broker }) {
    const shard = await broker.groupCoordinator.shardFor(requireGroupId(request.groupId));
    return { topics: await shard.deleteOffsets(request) };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
