import { defineApi } from '../schema/api.ts';
import { array, boolean, int32, int8, optionalString, string, struct, structs } from '../schema/fields.ts';
import { describedGroup } from './consumer-group-describe.ts';
import { authorizedOperations } from './shared-fields.ts';
import { STREAMS_FIELDS } from './streams-fields.ts';

const { endpoint, internalTopics, keyValues, taskIds, taskOffsets } = STREAMS_FIELDS;
const assignment = struct({ activeTasks: taskIds, standbyTasks: taskIds, warmupTasks: taskIds });
const node = {
  name: string,
  nodeType: int8,
  sourceTopics: array(string),
  sinkTopic: optionalString,
  stores: array(string),
  successors: array(string),
};

/** Gives the topologies, members and tasks of streams groups. Only a plugin of Kafka's stores a `topologyDescription`. */
export const StreamsGroupDescribeApi = defineApi({
  key: 89,
  name: 'StreamsGroupDescribe',
  versions: [0, 1],
  flexibleSince: 0,
  request: {
    groupIds: array(string),
    includeAuthorizedOperations: boolean,
    includeTopologyDescription: boolean.since(1),
  },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      ...describedGroup,
      topology: struct({
        epoch: int32,
        subtopologies: structs({
          subtopologyId: string,
          sourceTopics: array(string),
          repartitionSinkTopics: array(string),
          stateChangelogTopics: internalTopics,
          repartitionSourceTopics: internalTopics,
        })
          .nullable()
          .default(null),
      })
        .nullable()
        .default(null),
      members: structs({
        memberId: string,
        memberEpoch: int32,
        instanceId: optionalString,
        rackId: optionalString,
        clientId: string,
        clientHost: string,
        topologyEpoch: int32,
        processId: string,
        userEndpoint: endpoint.nullable().default(null),
        clientTags: keyValues,
        taskOffsets,
        taskEndOffsets: taskOffsets,
        assignment,
        targetAssignment: assignment,
        isClassic: boolean,
      }),
      authorizedOperations,
      topologyDescription: struct({
        subtopologies: structs({ subtopologyId: string, nodes: structs(node) }),
        globalStores: structs({ source: struct(node), processor: struct(node) }),
      })
        .since(1)
        .nullable()
        .default(null),
      topologyDescriptionStatus: int8.since(1),
      assignorName: optionalString.since(1),
    }),
  },
});
