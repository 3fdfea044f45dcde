import { isPrivateApi } from '@odradek/protocol';
import { createAcls } from './acls/create-acls.ts';
import { deleteAcls } from './acls/delete-acls.ts';
import { describeAcls } from './acls/describe-acls.ts';
import { alterPartitionReassignments } from './admin/alter-partition-reassignments.ts';
import { createPartitions } from './admin/create-partitions.ts';
import { createTopics } from './admin/create-topics.ts';
import { deleteTopics } from './admin/delete-topics.ts';
import { electLeaders } from './admin/elect-leaders.ts';
import { listPartitionReassignments } from './admin/list-partition-reassignments.ts';
import { apiVersions } from './cluster/api-versions.ts';
import { describeCluster } from './cluster/describe-cluster.ts';
import { describeTopicPartitions } from './cluster/describe-topic-partitions.ts';
import { metadata } from './cluster/metadata.ts';
import { updateFeatures } from './cluster/update-features.ts';
import { alterConfigs } from './configs/alter-configs.ts';
import { describeConfigs } from './configs/describe-configs.ts';
import { incrementalAlterConfigs } from './configs/incremental-alter-configs.ts';
import { listConfigResources } from './configs/list-config-resources.ts';
import { dataHandlers } from './data/index.ts';
import { groupHandlers } from './groups/index.ts';
import type { Handler } from './handler.ts';
import { quotaHandlers } from './quotas/index.ts';
import { transactionHandlers } from './transactions/index.ts';
import { userHandlers } from './users/index.ts';

/** Every API that is served. ApiVersions advertises exactly this list, less the private ones. */
export const HANDLERS: readonly Handler[] = [
  apiVersions(() => HANDLERS.map(({ api }) => api).filter((api) => !isPrivateApi(api))),
  metadata,
  describeCluster,
  describeTopicPartitions,
  updateFeatures,
  describeAcls,
  createAcls,
  deleteAcls,
  createTopics,
  deleteTopics,
  createPartitions,
  electLeaders,
  alterPartitionReassignments,
  listPartitionReassignments,
  listConfigResources,
  describeConfigs,
  alterConfigs,
  incrementalAlterConfigs,
  ...dataHandlers,
  ...groupHandlers,
  ...transactionHandlers,
  ...userHandlers,
  ...quotaHandlers,
];
