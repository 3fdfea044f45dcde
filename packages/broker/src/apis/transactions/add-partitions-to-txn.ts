import { AddPartitionsToTxnApi, ErrorCode, type RequestOf, type ResponseInput } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { withFencingFor } from './fencing.ts';

/** Adds all of the partitions or none. */
export const addPartitionsToTxn = defineHandler({
  api: AddPartitionsToTxnApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'Write', on: 'Topic', askedByHandler: 'each that is named' },
  ],
  async handle(request, { broker, access, apiVersion }) {
    const topics = request.v3AndBelowTopics;
    const denied = new Set(
      topics.map(({ name }) => name).filter((name) => !access.check('Write', 'Topic', name)),
    );
    const refusalOf = (topic: string, partition: number): number | undefined => {
      if (denied.has(topic)) return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
      return broker.metadataCache.topic(topic)?.partitions[partition]
        ? undefined
        : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    };
    const added = topics.flatMap(({ name, partitions }) =>
      partitions.map((partition) => ({ topic: name, partition })),
    );
    if (added.some(({ topic, partition }) => refusalOf(topic, partition) !== undefined)) {
      return answer(
        request,
        (topic, partition) => refusalOf(topic, partition) ?? ErrorCode.OPERATION_NOT_ATTEMPTED,
      );
    }
    const producer = {
      transactionalId: request.v3AndBelowTransactionalId,
      producerId: request.v3AndBelowProducerId,
      producerEpoch: request.v3AndBelowProducerEpoch,
    };
    const shard = await broker.transactionCoordinator.shardFor(producer.transactionalId);
    await withFencingFor('AddPartitionsToTxn', apiVersion, shard.addPartitions(producer, added));
    return answer(request, () => ErrorCode.NONE);
  },
  errorResponse: (request, errorCode) => answer(request, () => errorCode),
});

function answer(
  request: RequestOf<typeof AddPartitionsToTxnApi>,
  errorCodeOf: (topic: string, partition: number) => number,
): ResponseInput<typeof AddPartitionsToTxnApi> {
  return {
    resultsByTopicV3AndBelow: request.v3AndBelowTopics.map(({ name, partitions }) => ({
      name,
      resultsByPartition: Array.from(new Set(partitions), (partitionIndex) => ({
        partitionIndex,
        partitionErrorCode: errorCodeOf(name, partitionIndex),
      })),
    })),
  };
}
