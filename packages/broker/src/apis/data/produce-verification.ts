// A batch that opens a transaction in a partition waits for the coordinator's word that the partition is part of
// it (KIP-890). Otherwise a late batch could open one that no marker will ever end. From version 12, asking adds it.
import { isInternalTopic, type PartitionState } from '@odradek/metadata';
import {
  BATCH_HEADER_BYTES,
  batchBaseSequence,
  batchProducerEpoch,
  batchProducerId,
  ErrorCode,
  errorName,
  isBatchIntact,
  isControlBatch,
  isTransactionalBatch,
  KafkaError,
  ProduceApi,
  type RequestOf,
  transactionVersionOf,
} from '@odradek/protocol';
import type { TransactionGuard } from '@odradek/replication';
import type { RequestContext } from '../handler.ts';
import { isLate } from '../transactions/late-requests.ts';
import { kafkaErrorOf } from './partition-errors.ts';

const FIRST_VERSION_WITH_ABORTABLE = 11;

type Request = RequestOf<typeof ProduceApi>;

/** By batch: the guard to append it with, or why it is refused. A batch that needs neither is absent. */
export type Verdicts = ReadonlyMap<Buffer, TransactionGuard | KafkaError>;

interface TransactionalBatch {
  readonly topic: string;
  readonly partition: number;
  readonly batch: Buffer;
}

/** Synchronous if the coordinator need not be asked. Throws KafkaError for a request that mixes producers. */
export function verifyTransaction(
  { broker, apiVersion }: RequestContext,
  transactionalId: string,
  topicData: Request['topicData'],
): Verdicts | Promise<Verdicts> {
  const verdicts = new Map<Buffer, TransactionGuard | KafkaError>();
  const batches = transactionalBatchesOf(topicData);
  const [first] = batches;
  if (!first) return verdicts;
  const [producerId, epoch] = [batchProducerId(first.batch), batchProducerEpoch(first.batch)];
  if (
    batches.some(({ batch }) => batchProducerId(batch) !== producerId || batchProducerEpoch(batch) !== epoch)
  ) {
    throw new KafkaError(ErrorCode.INVALID_PRODUCER_ID_MAPPING, 'The batches are of more than one producer');
  }

  const version = transactionVersionOf(ProduceApi, apiVersion);
  const unverified: TransactionalBatch[] = [];
  for (const each of batches) {
    try {
      const leader = broker.replicaManager.leaderPartition(each.topic, each.partition);
      const guard = leader.guardTransaction(producerId, epoch, batchBaseSequence(each.batch));
      if (!guard) continue;
      verdicts.set(each.batch, { hasOwnEpoch: version === 2, ...guard });
      unverified.push(each);
    } catch (thrown) {
      verdicts.set(each.batch, kafkaErrorOf(thrown));
    }
  }
  if (unverified.length === 0) return verdicts;

  const partitions = unverified.map(({ topic, partition }) => ({ topic, partition }));
  return broker.transactionVerifier
    .verify(transactionalId, producerId, epoch, partitions, version)
    .then((codes) => {
      for (const [index, { batch }] of unverified.entries()) {
        const code = codes[index] ?? ErrorCode.UNKNOWN_SERVER_ERROR;
        if (code !== ErrorCode.NONE) verdicts.set(batch, refusalFor(code, apiVersion));
      }
      return verdicts;
    });
}

/**
 * Notes the connection for each partition of the request, so none is skipped. Each note costs the length of the
 * transactional id, so there is one at most for a partition, and none for one that does not exist.
 */
export function isLateWrite({ transactionalId, topicData }: Request, context: RequestContext): boolean {
  if (transactionalId === null) return false;
  const noted = new Set<PartitionState>();
  const findings = topicData.flatMap(({ name, partitionData }) =>
    partitionData.map(({ index, records: batch }) => {
      if (!batch || batch.length < BATCH_HEADER_BYTES) return false;
      const partition = context.broker.metadataCache.topic(name)?.partitions[index];
      if (!partition || noted.has(partition)) return false;
      noted.add(partition);
      const producer = {
        transactionalId,
        producerId: batchProducerId(batch),
        producerEpoch: batchProducerEpoch(batch),
      };
      return isTransactionalBatch(batch) && isLate(ProduceApi, producer, context, `${name}-${index}`);
    }),
  );
  return findings.includes(true);
}

/** What is damaged or forbidden is left out, and refused when it comes to be appended. */
function transactionalBatchesOf(topicData: Request['topicData']): TransactionalBatch[] {
  return topicData.flatMap(({ name: topic, partitionData }) =>
    partitionData.flatMap(({ index: partition, records: batch }) =>
      batch && !isInternalTopic(topic) && isTransactionalData(batch) ? [{ topic, partition, batch }] : [],
    ),
  );
}

function isTransactionalData(batch: Buffer): boolean {
  return (
    isBatchIntact(batch) &&
    isTransactionalBatch(batch) &&
    !isControlBatch(batch) &&
    batchProducerId(batch) >= 0
  );
}

/** Producers do not expect a coordinator's error codes in answer to Produce. */
function refusalFor(coordinatorCode: number, apiVersion: number): KafkaError {
  if (
    coordinatorCode === ErrorCode.CONCURRENT_TRANSACTIONS &&
    transactionVersionOf(ProduceApi, apiVersion) === 2
  )
    return new KafkaError(coordinatorCode, 'The transaction before still waits for its markers');
  switch (coordinatorCode) {
    case ErrorCode.TRANSACTION_ABORTABLE:
      return new KafkaError(
        apiVersion < FIRST_VERSION_WITH_ABORTABLE ? ErrorCode.INVALID_TXN_STATE : coordinatorCode,
        'The partition is not part of an open transaction',
      );
    case ErrorCode.PRODUCER_FENCED:
    case ErrorCode.INVALID_PRODUCER_EPOCH:
      return new KafkaError(ErrorCode.INVALID_PRODUCER_EPOCH, "The producer's epoch is not the current one");
    case ErrorCode.INVALID_PRODUCER_ID_MAPPING:
    case ErrorCode.INVALID_REQUEST:
    case ErrorCode.UNKNOWN_SERVER_ERROR:
      return new KafkaError(coordinatorCode);
    default:
      // Every client retries on this one, and needs no new metadata for it.
      return new KafkaError(
        ErrorCode.NOT_ENOUGH_REPLICAS,
        `The transaction could not be verified with its coordinator: ${errorName(coordinatorCode)}`,
      );
  }
}
