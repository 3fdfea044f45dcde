// Between a transaction's coordinator and the leaders of its partitions.
// Each is answered with an error code for each marker or partition, in order.
import type { TopicPartition } from '@odradek/metadata';
import type { TransactionMarker, TransactionVersion } from '@odradek/protocol';
import { defineMethod } from '@odradek/rpc';
import type { TransactionalProducer } from '../transaction.ts';

export interface CoordinatorMarker extends TransactionMarker {
  /** The partition of __transaction_state whose leader epoch is the coordinator's epoch. */
  readonly coordinatorPartition: number;
}

export interface AddressedMarker extends TopicPartition {
  readonly leaderEpoch: number;
  readonly marker: CoordinatorMarker;
}

export interface WriteMarkersRequest {
  /** Rises with each request that a process sends. */
  readonly sequence: number;
  readonly markers: readonly AddressedMarker[];
}

export interface VerifyRequest extends TransactionalProducer {
  readonly partitions: readonly TopicPartition[];
  /** In version 2, the coordinator adds the partitions. */
  readonly transactionVersion: TransactionVersion;
}

/** NONE once the marker is committed. */
export const WriteMarkers = defineMethod<WriteMarkersRequest, readonly number[]>('WriteMarkers');

/** NONE if the partition belongs to the producer's ongoing transaction. */
export const VerifyTransaction = defineMethod<VerifyRequest, readonly number[]>('VerifyTransaction');
