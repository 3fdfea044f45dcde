import { defineApi } from '../schema/api.ts';
import { boolean, int16, int32, int8, optionalString, string, structs } from '../schema/fields.ts';
import { authorizedOperations, errorMessage } from './shared-fields.ts';

const BROKER_ENDPOINTS = 1;
const endpointType = int8.since(1).default(BROKER_ENDPOINTS);

/** Gives the cluster's id, controller and brokers. */
export const DescribeClusterApi = defineApi({
  key: 60,
  name: 'DescribeCluster',
  versions: [0, 2],
  flexibleSince: 0,
  request: {
    includeClusterAuthorizedOperations: boolean,
    endpointType,
    includeFencedBrokers: boolean.since(2),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: errorMessage.default(null),
    endpointType,
    clusterId: string,
    controllerId: int32.default(-1),
    brokers: structs({
      brokerId: int32,
      host: string,
      port: int32,
      rack: optionalString,
      isFenced: boolean.since(2),
    }),
    clusterAuthorizedOperations: authorizedOperations,
  },
});
