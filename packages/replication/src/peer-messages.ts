// Between a follower and a leader. In a fetch session the leader remembers what it was told, and each side
// names only what has changed, so an idle partition costs nothing.
import type { PartitionId, TopicPartition } from '@odradek/metadata';
import { defineMethod } from '@odradek/rpc';
import type { CompactionState, EpochEnd } from '@odradek/storage';
import type { Mismatch } from './partition/divergence.ts';

/**
 * Stands for one partition at one leader epoch in one session. A follower never reuses a slot's number and
 * counts upwards, so either side can tell a late message from a current one.
 */
export interface SlotAssignment extends PartitionId {
  readonly slot: number;
  readonly leaderEpoch: number;
}

/** Acknowledges all below `fetchOffset`, and asks for records once: none follow until the next position. */
export interface SlotPosition {
  readonly slot: number;
  readonly fetchOffset: number;
  readonly lastFetchedEpoch: number;
  readonly logStartOffset: number;
  /** From the refusal at which this copy began, if it began below the leader's horizon. */
  readonly dropCount: number | undefined;
}

export interface SlotData {
  readonly slot: number;
  readonly highWatermark: number;
  readonly logStartOffset: number;
  readonly recordBytes: number;
}

/** One at a time. The leader holds it until there is something to say. */
export interface ReplicaFetchRequest {
  readonly positions: readonly SlotPosition[];
  /** Undefined in the usual round. */
  readonly changes: FetchChanges | undefined;
}

export interface FetchChanges {
  readonly added?: readonly SlotAssignment[];
  readonly removed?: readonly number[];
  /** Sent first, and again when it changes. */
  readonly settings?: FetchSettings;
}

export interface FetchSettings {
  readonly brokerEpoch: number;
  readonly maxWaitMs: number;
  readonly minBytes: number;
  readonly partitionMaxBytes: number;
  readonly responseMaxBytes: number;
}

/** The follower may hold records whose tombstones or markers the leader has dropped. */
export interface BehindHorizon extends CompactionState {
  readonly kind: 'behind-horizon';
  readonly logStartOffset: number;
}

export type Refusal = Mismatch | BehindHorizon | { readonly kind: 'fenced' | 'corrupt' | 'unreadable' };

export type SlotRefusal = Refusal & { readonly slot: number };

export interface ReplicaFetchResponse {
  readonly data: readonly SlotData[];
  readonly refusals?: readonly SlotRefusal[];
  /** The record batches of `data`, in its order. */
  readonly payload: readonly Uint8Array[];
}

/** Answered with the session's id. The answers to its fetches will come on this connection, as bytes. */
export const OpenFetchSession = defineMethod<null, number>('OpenFetchSession');

/** From the same process, on a second connection, which will bring the session's fetches, as bytes. */
export const JoinFetchSession = defineMethod<number>('JoinFetchSession');

/** Asks the leader to answer the fetch that it holds, because the follower has changes to send. */
export const InterruptFetch = defineMethod<null>('InterruptFetch');

export interface ReadReplicaRequest extends PartitionId {
  readonly fromOffset: number;
  readonly maxBytes: number;
  readonly lastBatchEpoch: number;
}

export type ReadReplicaResponse =
  | {
      readonly kind: 'batches';
      /** The greatest epoch that the two logs may share, and where it ends in the answerer's. */
      readonly sharedEpoch: EpochEnd;
      readonly compaction: CompactionState;
      readonly payload: readonly Uint8Array[];
    }
  /** It does not have the offset. It may have those from `endOffset` on; without that, it never got so far. */
  | { readonly kind: 'lacking'; readonly endOffset?: number }
  /** It cannot tell now. */
  | { readonly kind: 'unavailable' };

/** From a damaged replica to any other. */
export const ReadReplica = defineMethod<ReadReplicaRequest, ReadReplicaResponse>('ReadReplica');

/** Null where the broker does not lead. */
export const DescribeHighWatermarks = defineMethod<readonly TopicPartition[], readonly (number | null)[]>(
  'DescribeHighWatermarks',
);
