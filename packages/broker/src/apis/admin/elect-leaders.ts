import { ElectLeaders, type MetadataCache, type TopicPartition } from '@odradek/metadata';
import { ElectionType, ElectLeadersApi, ErrorCode, KafkaError } from '@odradek/protocol';
import { controllerTimeoutMs, groupByTopic } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { forwardPartitions } from './forward-partitions.ts';

const TYPES = new Map<number, 'preferred' | 'unclean' | 'start-over'>([
  [ElectionType.PREFERRED, 'preferred'],
  [ElectionType.UNCLEAN, 'unclean'],
  [ElectionType.START_OVER, 'start-over'],
]);

export const electLeaders = defineHandler({
  api: ElectLeadersApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],
  async handle({ electionType, topicPartitions, timeoutMs }, { broker }) {
    const type = TYPES.get(electionType);
    if (!type) throw new KafkaError(ErrorCode.INVALID_REQUEST);
    const results = await forwardPartitions(
      topicPartitions?.flatMap(({ topic, partitions }) =>
        partitions.map((partition) => ({ topic, partition })),
      ) ?? allPartitions(broker.metadataCache),
      broker.metadataCache,
      (partitions) =>
        broker.controller.request(ElectLeaders, { type, partitions }, controllerTimeoutMs(timeoutMs)),
    );
    // Whoever asks for all partitions hears only of those that needed an election.
    const reported = results.filter(
      ({ outcome }) => topicPartitions !== null || outcome.errorCode !== ErrorCode.ELECTION_NOT_NEEDED,
    );
    const byTopic = groupByTopic(
      reported,
      ({ item }) => item.topic,
      ({ item, outcome }) => ({ partitionId: item.partition, ...outcome }),
    );
    return {
      replicaElectionResults: byTopic.map(([topic, partitionResult]) => ({ topic, partitionResult })),
    };
  },
  errorResponse: ({ topicPartitions }, errorCode) => ({
    errorCode,
    replicaElectionResults: topicPartitions?.map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, errorCode })),
    })),
  }),
});

function allPartitions(cache: MetadataCache): TopicPartition[] {
  return [...cache.topics()].flatMap(({ name, partitions }) =>
    partitions.map(({ partition }) => ({ topic: name, partition })),
  );
}
