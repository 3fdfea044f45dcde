// AlterReplicaLogDirs. It answers once the moves have begun: DescribeLogDirs shows their progress.
import type { TopicPartition } from '@odradek/metadata';
import { AlterReplicaLogDirsApi, ErrorCode, type RequestOf, type ResponseInput } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { kafkaErrorOf } from './partition-errors.ts';

export const alterReplicaLogDirsHandler = defineHandler({
  api: AlterReplicaLogDirsApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],

  handle: (request, { broker }) =>
    answerEach(request, (replica, directory) => {
      try {
        broker.replicaManager.alterReplicaLogDirs(replica, directory);
        return ErrorCode.NONE;
      } catch (thrown) {
        return kafkaErrorOf(thrown).code;
      }
    }),

  errorResponse: (request, errorCode) => answerEach(request, () => errorCode),
});

/** The response is by topic. Of two directories named for one replica, the last counts. */
function answerEach(
  { dirs }: RequestOf<typeof AlterReplicaLogDirsApi>,
  errorCodeOf: (replica: TopicPartition, directory: string) => number,
): ResponseInput<typeof AlterReplicaLogDirsApi> {
  const destinations = new Map<string, Map<number, string>>();
  for (const { path, topics } of dirs) {
    for (const { name, partitions } of topics) {
      const byPartition = destinations.get(name) ?? new Map<number, string>();
      for (const partition of partitions) byPartition.set(partition, path);
      destinations.set(name, byPartition);
    }
  }
  return {
    results: Array.from(destinations, ([topic, byPartition]) => ({
      topicName: topic,
      partitions: Array.from(byPartition, ([partition, directory]) => ({
        partitionIndex: partition,
        errorCode: errorCodeOf({ topic, partition }, directory),
      })),
    })),
  };
}
