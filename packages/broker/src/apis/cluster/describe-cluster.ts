import { DescribeClusterApi, ErrorCode } from '@odradek/protocol';
import { CLOSE_CONNECTION, defineHandler } from '../handler.ts';

const EndpointType = { BROKERS: 1, CONTROLLERS: 2 };

export const describeCluster = defineHandler({
  api: DescribeClusterApi,
  authorization: [{ needs: 'Describe', on: 'Cluster', askedByHandler: 'only for its authorized operations' }],
  handle(
    { endpointType, includeClusterAuthorizedOperations, includeFencedBrokers },
    { broker, connection, access },
  ) {
    if (!broker.hasCurrentMetadata) return CLOSE_CONNECTION;
    if (endpointType !== EndpointType.BROKERS) {
      const isKnown = endpointType === EndpointType.CONTROLLERS;
      return {
        errorCode: isKnown ? ErrorCode.MISMATCHED_ENDPOINT_TYPE : ErrorCode.UNSUPPORTED_ENDPOINT_TYPE,
        errorMessage: 'Only brokers have endpoints for clients',
      };
    }
    const nodes = broker.crashedBrokers.withLiveNodes(connection.listenerName);
    const fenced = includeFencedBrokers ? broker.crashedBrokers.fencedNodes(connection.listenerName) : [];
    return {
      clusterId: broker.clusterId,
      controllerId: broker.metadataCache.controllerId,
      brokers: [...nodes, ...fenced].map((node) => ({
        ...node,
        brokerId: node.id,
        isFenced: fenced.includes(node),
      })),
      clusterAuthorizedOperations: includeClusterAuthorizedOperations
        ? access.authorizedOperations('Cluster')
        : undefined,
    };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
