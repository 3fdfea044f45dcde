export { visibleEndOffset } from './batches.ts';
export type { FetchedPartition, ReadPermission } from './consumer/cached-partition.ts';
export { FetchSessionCache } from './consumer/fetch-session-cache.ts';
export type { ReplicationDescription } from './describe.ts';
export type { DamageDescription } from './describe.ts';
export { runFetcherThread } from './fetcher/run-fetcher-thread.ts';
export { LongPoll } from './long-poll.ts';
export { DelayedOperation } from './partition/delayed-operation.ts';
export { offsetForTimestamp, segmentOffsetsBefore } from './partition/offset-lookup.ts';
export {
  ACKS_ALL,
  type Partition,
  type PartitionEvent,
  type RepairState,
  type TransactionGuard,
} from './partition/partition.ts';
export { ReplicaManager } from './replica-manager.ts';
export type { LeadershipChange } from './replica-roles.ts';
export type { ReplicationSettings } from './context.ts';
export { parseThrottledReplicas } from './throttle.ts';
