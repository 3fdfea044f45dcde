export { checkHeartbeat } from './group/consumer/heartbeat.ts';
export { checkShareHeartbeat } from './group/share/heartbeat.ts';
export { checkStreamsHeartbeat, checkTopicNames } from './group/streams/request-checks.ts';
export { type InternalTopic, someOf } from './group/streams/topology.ts';
export { GroupCoordinator } from './group/group-coordinator.ts';
export type { WantedTopic } from './group/offsets/fetch.ts';
export type {
  AssignorName,
  EpochGroupSettings,
  EpochGroupType,
  GroupSettings,
  GroupTimings,
} from './group/settings.ts';
export { replicationFactorFor } from './runtime/replica-growth.ts';
export type { SharePartitionResult, ShareReply } from './share/delivery/share-partition-manager.ts';
export type { ShareClient } from './share/delivery/share-session.ts';
export type { OffsetReset, ShareSettings } from './share/settings.ts';
export { ShareCoordinator } from './share/share-coordinator.ts';
export type { TransactionVerifier } from './transaction/peers/transaction-verifier.ts';
export type { TransactionalProducer } from './transaction/transaction.ts';
export type { TransactionSettings } from './transaction/settings.ts';
export {
  TransactionCoordinator,
  type TransactionCoordinatorView,
} from './transaction/transaction-coordinator.ts';
export { partitionFor } from './runtime/coordinator-locator.ts';
