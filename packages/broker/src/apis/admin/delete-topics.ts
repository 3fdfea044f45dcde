import { DeleteTopics, type MetadataCache, type TopicImage } from '@odradek/metadata';
import { DeleteTopicsApi, ErrorCode, KafkaError, type RequestOf, ZERO_UUID } from '@odradek/protocol';
import { controllerTimeoutMs, distinctBy, forwardValid } from '../forward.ts';
import { defineHandler } from '../handler.ts';

type Request = RequestOf<typeof DeleteTopicsApi>;
type AskedTopic = Request['topics'][number];

const FIRST_VERSION_WITH_DISABLED_ERROR = 3;

/** Answers once no live broker knows the topics. A replica that is down drops its log when it returns. */
export const deleteTopics = defineHandler({
  api: DeleteTopicsApi,
  authorization: [
    { needs: 'Delete', on: 'Topic', askedByHandler: 'each that is named' },
    {
      needs: 'Describe',
      on: 'Topic',
      askedByHandler: 'to be told that it is unknown, or the name behind an id',
    },
  ],
  async handle(request, { broker, access, apiVersion, chargeMutations }) {
    if (!broker.config.get('delete.topic.enable')) {
      const knowsError = apiVersion >= FIRST_VERSION_WITH_DISABLED_ERROR;
      throw new KafkaError(knowsError ? ErrorCode.TOPIC_DELETION_DISABLED : ErrorCode.INVALID_REQUEST);
    }
    const { distinct, isRepeated } = distinctBy(
      askedTopics(request),
      ({ name, topicId }) => `${topicId}${name ?? ''}`,
    );
    const results = await forwardValid(
      distinct,
      (asked) => {
        if (isRepeated(asked)) throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Duplicate topic.');
        // Only a client that may describe a topic learns whether it exists.
        const hiddenName =
          asked.name !== null && !access.has('Describe', 'Topic', asked.name) ? asked.name : null;
        access.require('Delete', 'Topic', hiddenName ?? find(asked, broker.metadataCache).name);
        return find(asked, broker.metadataCache);
      },
      (topics) => {
        const topicIds = topics.map(({ id }) => id);
        return broker.controller.request(DeleteTopics, { topicIds }, controllerTimeoutMs(request.timeoutMs));
      },
      ({ partitions }) => chargeMutations?.(partitions.length),
    );
    const visibleName = (topicId: string): string | null => {
      const name = broker.metadataCache.topicById(topicId)?.name;
      return name !== undefined && access.has('Describe', 'Topic', name) ? name : null;
    };
    return {
      responses: results.map(({ item, change, outcome }) => ({
        name: change?.name ?? item.name ?? visibleName(item.topicId),
        topicId: change?.id ?? item.topicId,
        ...outcome,
      })),
    };
  },
  errorResponse: (request, errorCode) => ({
    responses: askedTopics(request).map((asked) => ({ ...asked, errorCode })),
  }),
});

function askedTopics({ topics, topicNames }: Request): AskedTopic[] {
  return [...topics, ...topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
}

function find({ name, topicId }: AskedTopic, cache: MetadataCache): TopicImage {
  if ((name === null) === (topicId === ZERO_UUID)) {
    throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Give either the name of a topic or its id');
  }
  const topic = name === null ? cache.topicById(topicId) : cache.topic(name);
  if (topic) return topic;
  throw new KafkaError(
    name === null ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
    'This topic does not exist',
  );
}
