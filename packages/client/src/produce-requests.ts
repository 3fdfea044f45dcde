import { type BatchOptions, InitProducerIdApi, ProduceApi } from '@odradek/protocol';
import type { Connection } from './connection.ts';
import { throwIfError } from './errors.ts';
import { partitionName, type TopicPartition } from './partitions.ts';

export interface ProduceOptions extends BatchOptions {
  /** Default -1, which waits for all in-sync replicas. */
  readonly acks?: 1 | -1;
  readonly transactionalId?: string;
}

export interface ProducerIdentity {
  readonly producerId: number;
  readonly producerEpoch: number;
}

/** For an idempotent producer. */
export async function initProducerId(connection: Connection): Promise<ProducerIdentity> {
  const response = await connection.send(InitProducerIdApi, { transactionalId: null });
  throwIfError(response, 'Getting a producer id');
  return { producerId: response.producerId, producerEpoch: response.producerEpoch };
}

/** One attempt, which returns the batch's base offset. */
export async function produceBatch(
  connection: Connection,
  target: TopicPartition,
  batch: Buffer,
  { acks = -1, transactionalId }: ProduceOptions = {},
): Promise<number> {
  const response = await connection.send(ProduceApi, {
    transactionalId,
    acks,
    // The broker should give up first, since it can say why.
    timeoutMs: Math.floor(0.75 * connection.requestTimeoutMs),
    topicData: [{ name: target.topic, partitionData: [{ index: target.partition, records: batch }] }],
  });
  const result = response.responses[0]?.partitionResponses[0];
  throwIfError(result, partitionName(target));
  return result.baseOffset;
}
