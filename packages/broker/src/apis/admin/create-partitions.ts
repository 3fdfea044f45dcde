import { CreatePartitions, isInternalTopic } from '@odradek/metadata';
import { CreatePartitionsApi, ErrorCode, KafkaError } from '@odradek/protocol';
import { controllerTimeoutMs, distinctBy, forwardValid } from '../forward.ts';
import { defineHandler } from '../handler.ts';

export const createPartitions = defineHandler({
  api: CreatePartitionsApi,
  authorization: [{ needs: 'Alter', on: 'Topic' }],
  async handle({ topics, validateOnly, timeoutMs }, { broker, chargeMutations }) {
    const { distinct, isRepeated } = distinctBy(topics, ({ name }) => name);
    const results = await forwardValid(
      distinct,
      (asked) => {
        const { name, count, assignments } = asked;
        if (isRepeated(asked)) throw new KafkaError(ErrorCode.INVALID_REQUEST, 'Duplicate topic name.');
        if (isInternalTopic(name)) {
          throw new KafkaError(
            ErrorCode.INVALID_TOPIC_EXCEPTION,
            `More partitions of ${name} would part coordinators from their records`,
          );
        }
        return { topic: name, count, assignments: assignments?.map(({ brokerIds }) => brokerIds) ?? null };
      },
      (valid) =>
        broker.controller.request(
          CreatePartitions,
          { topics: valid, validateOnly },
          controllerTimeoutMs(timeoutMs),
        ),
      ({ topic, count }) => {
        const added = count - (broker.metadataCache.topic(topic)?.partitions.length ?? count);
        return added > 0 ? chargeMutations?.(added) : undefined;
      },
    );
    return { results: results.map(({ item: { name }, outcome }) => ({ name, ...outcome })) };
  },
  errorResponse: ({ topics }, errorCode) => ({ results: topics.map(({ name }) => ({ name, errorCode })) }),
});
