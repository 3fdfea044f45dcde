import { checkHeartbeat } from '@odradek/coordinator';
import { ConsumerGroupHeartbeatApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { clientOf, explained, orFailure, requireProtocol } from './shared.ts';

const FIRST_VERSION_WITH_OWN_MEMBER_ID = 1;

/** Answered once all that it tells of is replicated. */
export const consumerGroupHeartbeat = defineHandler({
  api: ConsumerGroupHeartbeatApi,
  authorization: [
    { needs: 'Read', on: 'Group' },
    {
      needs: 'Describe',
      on: 'Topic',
      askedByHandler: 'each that is named; a regular expression matches no others',
    },
  ],
  handle(request, context) {
    requireProtocol('consumer', context);
    const { broker, access, apiVersion } = context;
    const visibleTopics = (): string[] | undefined => {
      const names = Array.from(broker.metadataCache.topics(), ({ name }) => name);
      const visible = names.filter((name) => access.has('Describe', 'Topic', name));
      return access.hasGuessed ? undefined : visible;
    };
    return orFailure(async () => {
      for (const name of request.subscribedTopicNames ?? []) access.require('Describe', 'Topic', name);
      checkHeartbeat(
        request,
        apiVersion >= FIRST_VERSION_WITH_OWN_MEMBER_ID,
        broker.groupCoordinator.settings,
      );
      const shard = await broker.groupCoordinator.shardFor(request.groupId);
      return shard.consumerHeartbeat({ ...request, ...clientOf(context) }, visibleTopics);
    }, explained);
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
