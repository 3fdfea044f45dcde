// From the controller to each broker.
import { defineMethod } from '@odradek/rpc';
import type { MetadataUpdate, PartitionId } from '../model.ts';

/** Every replica assigned to a broker that it cannot serve in full. Each report replaces the last. */
export interface ReplicaReport {
  /** In a failed directory. */
  readonly offline: readonly PartitionId[];
  /** Lost: see `isLogLost`. */
  readonly missing: readonly PartitionId[];
  /** Their logs end where they should, but cannot give some of their offsets. */
  readonly damaged: readonly (PartitionId & { readonly offsetCount: number })[];
}

export interface UpdateMetadataRequest {
  readonly controllerEpoch: number;
  /** The receiver's, so that a restarted broker ignores what was meant for its predecessor. */
  readonly brokerEpoch: number;
  readonly update: MetadataUpdate;
}

export type UpdateMetadataResponse =
  | { readonly outcome: 'applied'; readonly report: ReplicaReport }
  | { readonly outcome: 'needs-snapshot' | 'stale-controller-epoch' | 'stale-broker-epoch' };

export const UpdateMetadata = defineMethod<UpdateMetadataRequest, UpdateMetadataResponse>('UpdateMetadata');

/** Where a replica's log ends. A replica with no log, or an offline one, is left out of the answer. */
export interface LogEnd extends PartitionId {
  /** The leader epoch of the last batch; -1 if there is none. */
  readonly lastBatchEpoch: number;
  readonly endOffset: number;
}

/** Asked of a partition's last known members when it has neither an ISR nor an eligible leader. */
export const DescribeLogEnds = defineMethod<readonly PartitionId[], readonly LogEnd[]>('DescribeLogEnds');
