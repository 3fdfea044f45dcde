// ShareFetch and ShareAcknowledge, which go to a partition's leader. Both are answered once their acknowledgements
// are replicated.
import type { ShareClient, SharePartitionResult, ShareReply } from '@odradek/coordinator';
import {
  ErrorCode,
  type KafkaError,
  type ResponseInput,
  ShareAcknowledgeApi,
  ShareFetchApi,
} from '@odradek/protocol';
import type { Authorization } from '../../authorization/rules.ts';
import { type CurrentLeader, LeaderHints } from '../data/leader-hints.ts';
import { explained, orFailure } from '../groups/shared.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { byTopicId } from './by-topic.ts';

const authorization: Authorization = [
  { needs: 'Read', on: 'Group' },
  { needs: 'Read', on: 'Topic', askedByHandler: 'in the request or its session' },
];

const SUCCESS = { errorCode: ErrorCode.NONE, errorMessage: null };
/** Where the field is left out, zeros would send the client to broker 0. */
const NO_HINT = { leaderId: -1, leaderEpoch: -1 };

export const shareFetch = defineHandler({
  api: ShareFetchApi,
  authorization,
  handle: (request, context) =>
    orFailure<ResponseInput<typeof ShareFetchApi>>(async () => {
      const { shareCoordinator, config } = context.broker;
      const maxBytes = Math.min(request.maxBytes, config.get('fetch.max.bytes'));
      const reply = await shareCoordinator.partitionManager.fetch(
        { ...request, maxBytes },
        clientOf(context),
      );
      return toResponse(reply, context, ({ delivered, error, acknowledgeError }) => {
        const acknowledged = outcomeOf(acknowledgeError);
        return {
          ...outcomeOf(error),
          acknowledgeErrorCode: acknowledged.errorCode,
          acknowledgeErrorMessage: acknowledged.errorMessage,
          ...delivered,
        };
      });
    }, explained),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

export const shareAcknowledge = defineHandler({
  api: ShareAcknowledgeApi,
  authorization,
  handle: (request, context) =>
    orFailure<ResponseInput<typeof ShareAcknowledgeApi>>(async () => {
      const reply = await context.broker.shareCoordinator.partitionManager.acknowledge(
        request,
        clientOf(context),
      );
      return toResponse(reply, context, ({ acknowledgeError }) => outcomeOf(acknowledgeError));
    }, explained),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

function clientOf({ connection, access }: RequestContext): ShareClient {
  return { connection, mayRead: (topic) => access.check('Read', 'Topic', topic) };
}

function outcomeOf(error: KafkaError | undefined): ReturnType<typeof explained> {
  return error ? explained(error) : SUCCESS;
}

function toResponse<Fields>(
  { lockDurationMs, partitions }: ShareReply,
  context: RequestContext,
  fieldsOf: (result: SharePartitionResult) => Fields,
) {
  const hints = new LeaderHints('Share', context);
  const hintFor = ({ topicId, partition, error, acknowledgeError }: SharePartitionResult): CurrentLeader => {
    const errorCode = (error ?? acknowledgeError)?.code ?? ErrorCode.NONE;
    return (
      hints.currentLeader(context.broker.metadataCache.topicById(topicId), partition, errorCode, true) ??
      NO_HINT
    );
  };
  const responses = byTopicId(partitions, (result) => ({
    partitionIndex: result.partition,
    currentLeader: hintFor(result),
    ...fieldsOf(result),
  }));
  return { acquisitionLockTimeoutMs: lockDurationMs, responses, nodeEndpoints: hints.nodeEndpoints };
}
