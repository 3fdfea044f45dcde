import { ErrorCode, WriteTxnMarkersApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

/** For operators, who abort a hanging transaction with it. Coordinators send their markers over the peer protocol. */
export const writeTxnMarkers = defineHandler({
  api: WriteTxnMarkersApi,
  authorization: [{ needs: 'Alter', on: 'Cluster', orOnCluster: 'ClusterAction' }],
  async handle({ markers }, { broker }) {
    const results = markers.map(async ({ topics, transactionResult: isCommit, ...producer }) => {
      const write = async (topic: string, partition: number) => ({
        partitionIndex: partition,
        errorCode:
          producer.producerId < 0 || producer.producerEpoch < 0
            ? ErrorCode.INVALID_REQUEST
            : await broker.transactionCoordinator.markerWriter.append(
                { topic, partition },
                { ...producer, isCommit },
              ),
      });
      const written = topics.map(async ({ name, partitionIndexes }) => ({
        name,
        partitions: await Promise.all(partitionIndexes.map((partition) => write(name, partition))),
      }));
      return { producerId: producer.producerId, topics: await Promise.all(written) };
    });
    return { markers: await Promise.all(results) };
  },
  errorResponse: ({ markers }, errorCode) => ({
    markers: markers.map(({ producerId, topics }) => ({
      producerId,
      topics: topics.map(({ name, partitionIndexes }) => ({
        name,
        partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode })),
      })),
    })),
  }),
});
