import {
  CoordinatorType,
  ErrorCode,
  FindCoordinatorApi,
  KafkaError,
  type RequestOf,
  type ResponseInput,
} from '@odradek/protocol';
import { defineHandler, type RequestContext } from '../handler.ts';
import { orFailure } from './shared.ts';

const FIRST_BATCHED_VERSION = 4;

type Coordinator = NonNullable<ResponseInput<typeof FindCoordinatorApi>['coordinators']>[number];

/** The first use creates the coordinator's topic, and waits for it. */
export const findCoordinator = defineHandler({
  api: FindCoordinatorApi,
  authorization: [
    { needs: 'Describe', on: 'Group', askedByHandler: 'to find its coordinator' },
    { needs: 'Describe', on: 'TransactionalId', askedByHandler: 'likewise' },
  ],
  async handle(request, context) {
    const find = (key: string): Promise<Coordinator> =>
      orFailure(
        () => locate(key, request, context),
        ({ code, message }) => notFound(key, code, message),
      );
    if (context.apiVersion < FIRST_BATCHED_VERSION) return find(request.key);
    return { coordinators: await Promise.all(request.coordinatorKeys.map(find)) };
  },
  errorResponse: ({ key, coordinatorKeys }, errorCode) => ({
    ...notFound(key, errorCode),
    coordinators: coordinatorKeys.map((each) => notFound(each, errorCode)),
  }),
});

async function locate(
  key: string,
  { keyType }: RequestOf<typeof FindCoordinatorApi>,
  { broker, connection, access, apiVersion }: RequestContext,
): Promise<Coordinator> {
  const isTransaction = keyType === CoordinatorType.TRANSACTION;
  access.require('Describe', isTransaction ? 'TransactionalId' : 'Group', key);
  // Not COORDINATOR_NOT_AVAILABLE, on which a client would retry without a word.
  if (!isTransaction && keyType !== CoordinatorType.GROUP) {
    throw new KafkaError(
      ErrorCode.INVALID_REQUEST,
      'This broker coordinates consumer groups and transactions only',
    );
  }
  const coordinator = isTransaction ? broker.transactionCoordinator : broker.groupCoordinator;
  const nodeId = await coordinator.findCoordinator(key);
  const node = broker.metadataCache.nodes(connection.listenerName).get(nodeId);
  if (!node) {
    const message = `Broker ${nodeId}, the coordinator, has no listener named ${connection.listenerName}`;
    throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE, message);
  }
  // Kafka's message for a success, which some clients print.
  const errorMessage = apiVersion < FIRST_BATCHED_VERSION ? 'NONE' : '';
  return { key, nodeId, host: node.host, port: node.port, errorMessage };
}

function notFound(key: string, errorCode: number, errorMessage: string | null = null): Coordinator {
  return { key, nodeId: -1, host: '', port: -1, errorCode, errorMessage };
}
