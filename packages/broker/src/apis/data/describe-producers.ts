// DescribeProducers, version 0. Followers answer too, so that replicas can be compared.
import { topicNameProblem } from '@odradek/metadata';
import { DescribeProducersApi, ErrorCode, KafkaError } from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import { defineHandler } from '../handler.ts';
import { kafkaErrorOf } from './partition-errors.ts';

export const describeProducersHandler = defineHandler({
  api: DescribeProducersApi,
  authorization: [{ needs: 'Read', on: 'Topic' }],

  handle({ topics }, { broker }) {
    // A partition may have many producers, so a small request must not get them over and over.
    const described = new Set<string>();
    return {
      topics: topics.map(({ name, partitionIndexes }) => ({
        name,
        partitions: partitionIndexes
          .filter((index) => !described.has(`${name}:${index}`) && described.add(`${name}:${index}`))
          .map((index) => describe(broker, name, index)),
      })),
    };
  },

  errorResponse: ({ topics }, errorCode) => ({
    topics: topics.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode })),
    })),
  }),
});

function describe({ replicaManager }: BrokerServices, topic: string, partitionIndex: number) {
  try {
    const problem = topicNameProblem(topic);
    if (problem !== undefined) throw new KafkaError(ErrorCode.INVALID_TOPIC_EXCEPTION, problem);
    const { log } = replicaManager.hostedPartition(topic, partitionIndex);
    return { partitionIndex, errorCode: ErrorCode.NONE, activeProducers: log.activeProducers() };
  } catch (thrown) {
    const { code, message } = kafkaErrorOf(thrown);
    return { partitionIndex, errorCode: code, errorMessage: message };
  }
}
