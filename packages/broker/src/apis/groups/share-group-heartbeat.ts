import { checkShareHeartbeat } from '@odradek/coordinator';
import { ShareGroupHeartbeatApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { clientOf, explained, orFailure } from './shared.ts';

/** Answered once all that it tells of is replicated. */
export const shareGroupHeartbeat = defineHandler({
  api: ShareGroupHeartbeatApi,
  authorization: [
    { needs: 'Read', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that is named' },
  ],
  handle: (request, context) =>
    orFailure(async () => {
      for (const name of request.subscribedTopicNames ?? [])
        context.access.require('Describe', 'Topic', name);
      checkShareHeartbeat(request);
      const shard = await context.broker.groupCoordinator.shardFor(request.groupId);
      return shard.shareHeartbeat({ ...request, ...clientOf(context) });
    }, explained),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
