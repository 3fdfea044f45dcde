import type { MetadataCache } from '@odradek/metadata';
import type { Platform } from '@odradek/platform';
import type { PeerCredentials } from '@odradek/rpc';
import type { ReplicationSettings } from './settings.ts';

export const NO_BROKER_EPOCH = -1;

/** Totals since the broker started. */
export interface ReplicationCounters {
  isrShrinks: number;
  isrExpands: number;
  replicationBytesIn: number;
  replicationBytesOut: number;
  repairs: number;
}

/** What the parts of this package share. Only the ReplicaManager assigns to it. */
export interface ReplicationContext {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly credentials: PeerCredentials;
  readonly metadataCache: MetadataCache;
  readonly counters: ReplicationCounters;
  settings: ReplicationSettings;
  /** NO_BROKER_EPOCH until the first push, and while the broker is fenced. */
  brokerEpoch: number;
}
