// DeleteRecords, versions 0 to 2. It answers once every live replica has stored the new log start.
import { isInternalTopic } from '@odradek/metadata';
import { DeleteRecordsApi, ErrorCode, KafkaError } from '@odradek/protocol';
import { DelayedOperation, type ReplicaManager } from '@odradek/replication';
import { defineHandler } from '../handler.ts';
import { kafkaErrorOf } from './partition-errors.ts';

const HIGH_WATERMARK = -1;
const NO_LOW_WATERMARK = -1;

interface PartitionResult {
  readonly partitionIndex: number;
  lowWatermark: number;
  errorCode: number;
}

export const deleteRecordsHandler = defineHandler({
  api: DeleteRecordsApi,
  authorization: [{ needs: 'Delete', on: 'Topic' }],

  async handle(request, { broker }) {
    const operation = new DelayedOperation(broker.platform.clock);
    const topics = await Promise.all(
      request.topics.map(async ({ name, partitions }) => ({
        name,
        partitions: await Promise.all(
          partitions.map((each) => deleteBefore(broker.replicaManager, name, each, operation)),
        ),
      })),
    );
    return operation.complete(request.timeoutMs, { topics });
  },

  errorResponse: ({ topics }, errorCode) => ({
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({
        partitionIndex,
        lowWatermark: NO_LOW_WATERMARK,
        errorCode,
      })),
    })),
  }),
});

async function deleteBefore(
  replicaManager: ReplicaManager,
  topic: string,
  { partitionIndex, offset }: { readonly partitionIndex: number; readonly offset: number },
  operation: DelayedOperation,
): Promise<PartitionResult> {
  const result: PartitionResult = {
    partitionIndex,
    lowWatermark: NO_LOW_WATERMARK,
    errorCode: ErrorCode.NONE,
  };
  try {
    if (isInternalTopic(topic)) throw new KafkaError(ErrorCode.INVALID_TOPIC_EXCEPTION);
    const partition = replicaManager.leaderPartition(topic, partitionIndex);
    const startOffset = offset === HIGH_WATERMARK ? partition.highWatermark : offset;
    partition.deleteRecordsBefore(startOffset);
    await partition.log.whenStartOffsetStored();
    operation.add(partition, 'deleted', startOffset, (errorCode) => {
      result.errorCode = errorCode;
      if (errorCode === ErrorCode.NONE) result.lowWatermark = partition.requireLeadership().lowWatermark;
    });
  } catch (thrown) {
    result.errorCode = kafkaErrorOf(thrown).code;
  }
  return result;
}
