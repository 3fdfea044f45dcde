import { type KafkaClient, throwIfError, type TopicPartition } from '@odradek/client';
import { DescribeLogDirsApi, errorName } from '@odradek/protocol';
import { comparePartitions } from './cluster.ts';

export interface StoredReplica extends TopicPartition {
  readonly sizeBytes: number;
  readonly offsetLag: number;
  /** A copy that is being made, and will replace the one in another directory. */
  readonly isFuture: boolean;
}

export interface LogDirectory {
  readonly broker: number;
  readonly path: string;
  /** Kafka's name for what took it offline. */
  readonly error: string | null;
  readonly totalBytes: number | null;
  readonly usableBytes: number | null;
  readonly replicas: readonly StoredReplica[];
}

export async function describeLogDirectories(client: KafkaClient, broker: number): Promise<LogDirectory[]> {
  const response = await client.send(broker, DescribeLogDirsApi, { topics: null });
  throwIfError(response, `Broker ${broker}`);
  return response.results.map(({ logDir, errorCode, totalBytes, usableBytes, topics }) => ({
    broker,
    path: logDir,
    error: errorCode === 0 ? null : errorName(errorCode),
    totalBytes: totalBytes < 0 ? null : totalBytes,
    usableBytes: usableBytes < 0 ? null : usableBytes,
    replicas: topics
      .flatMap(({ name, partitions }) =>
        partitions.map((replica) => ({
          topic: name,
          partition: replica.partitionIndex,
          sizeBytes: replica.partitionSize,
          offsetLag: replica.offsetLag,
          isFuture: replica.isFutureKey,
        })),
      )
      .sort(comparePartitions),
  }));
}
