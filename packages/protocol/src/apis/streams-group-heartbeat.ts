import { defineApi } from '../schema/api.ts';
import {
  array,
  boolean,
  int16,
  int32,
  int64,
  int8,
  optionalString,
  string,
  struct,
  structs,
} from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';
import { STREAMS_FIELDS } from './streams-fields.ts';

const { endpoint, keyValues, taskIds, taskOffsets, topology } = STREAMS_FIELDS;
const optionalTasks = taskIds.nullable().default(null);
const tasks = { activeTasks: optionalTasks, standbyTasks: optionalTasks, warmupTasks: optionalTasks };
const topicPartitions = structs({ topic: string, partitions: array(int32) });

/** Joins a streams group with epoch 0 and a topology, stays in it, or leaves it with -1 or -2. Null means unchanged. */
export const StreamsGroupHeartbeatApi = defineApi({
  key: 88,
  name: 'StreamsGroupHeartbeat',
  versions: [0, 1],
  flexibleSince: 0,
  request: {
    groupId: string,
    memberId: string,
    memberEpoch: int32,
    endpointInformationEpoch: int32,
    instanceId: optionalString,
    rackId: optionalString,
    rebalanceTimeoutMs: int32.default(-1),
    topology: struct(topology).nullable().default(null),
    ...tasks,
    processId: optionalString,
    userEndpoint: endpoint.nullable().default(null),
    clientTags: keyValues.nullable().default(null),
    taskOffsets: taskOffsets.nullable().default(null),
    taskEndOffsets: taskOffsets.nullable().default(null),
    shutdownApplication: boolean,
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: errorMessage.default(null),
    memberId: string,
    memberEpoch: int32,
    heartbeatIntervalMs: int32,
    acceptableRecoveryLagLegacy: int32.until(0),
    taskOffsetIntervalMs: int32,
    acceptableRecoveryLag: int64.since(1).default(-1),
    status: structs({ statusCode: int8, statusDetail: string }).nullable(),
    ...tasks,
    topologyDescriptionRequired: boolean.since(1),
    endpointInformationEpoch: int32,
    partitionsByUserEndpoint: structs({
      userEndpoint: endpoint,
      activePartitions: topicPartitions,
      standbyPartitions: topicPartitions,
    })
      .nullable()
      .default(null),
  },
});
