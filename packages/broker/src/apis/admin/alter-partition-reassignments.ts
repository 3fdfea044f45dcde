import { AlterPartitionReassignments } from '@odradek/metadata';
import { AlterPartitionReassignmentsApi } from '@odradek/protocol';
import { controllerTimeoutMs, groupByTopic } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { forwardPartitions } from './forward-partitions.ts';

/** Answers once the moves have started or are cancelled, not once they are done. */
export const alterPartitionReassignments = defineHandler({
  api: AlterPartitionReassignmentsApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],
  async handle({ topics, timeoutMs, allowReplicationFactorChange }, { broker }) {
    const results = await forwardPartitions(
      topics.flatMap(({ name, partitions }) =>
        partitions.map(({ partitionIndex, replicas }) => ({
          topic: name,
          partition: partitionIndex,
          replicas,
        })),
      ),
      broker.metadataCache,
      (reassignments) =>
        broker.controller.request(
          AlterPartitionReassignments,
          { reassignments, keepsReplicationFactor: !allowReplicationFactorChange },
          controllerTimeoutMs(timeoutMs),
        ),
    );
    const byTopic = groupByTopic(
      results,
      ({ item }) => item.topic,
      ({ item, outcome }) => ({ partitionIndex: item.partition, ...outcome }),
    );
    return {
      allowReplicationFactorChange,
      errorMessage: null,
      responses: byTopic.map(([name, partitions]) => ({ name, partitions })),
    };
  },
  errorResponse: ({ topics }, errorCode) => ({
    errorCode,
    responses: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
    })),
  }),
});
