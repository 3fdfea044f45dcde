import {
  CoordinatorType,
  ErrorCode,
  FindCoordinatorApi,
  KafkaError,
  type RequestOf,
  type ResponseInput,
} from '@odradek/protocol';
import { CLOSE_CONNECTION, defineHandler, type RequestContext } from '../handler.ts';
import { orFailure } from './shared.ts';

const FIRST_BATCHED_VERSION = 4;
const FIRST_VERSION_WITH_SHARE_KEYS = 6;
const SHARE_KEY = /.:[\w-]{22}:\d{1,10}$/s;

type Coordinator = NonNullable<ResponseInput<typeof FindCoordinatorApi>['coordinators']>[number];

/** The first use creates the coordinator's topic, and waits for it. */
export const findCoordinator = defineHandler({
  api: FindCoordinatorApi,
  authorization: [
    { needs: 'Describe', on: 'Group', askedByHandler: 'to find its coordinator' },
    { needs: 'Describe', on: 'TransactionalId', askedByHandler: 'likewise' },
    { needs: 'ClusterAction', on: 'Cluster', askedByHandler: "instead, for a share partition's" },
  ],
  async handle(request, context) {
    // A client asks again on the same connection, so a stale answer would hold it here for as long as the outage.
    if (!context.broker.hasCurrentMetadata) return CLOSE_CONNECTION;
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
  context: RequestContext,
): Promise<Coordinator> {
  const { broker, connection, apiVersion } = context;
  const coordinator = coordinatorOf(key, keyType, context);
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

/** Throws a KafkaError that the client does not retry, as it would COORDINATOR_NOT_AVAILABLE without a word. */
function coordinatorOf(
  key: string,
  keyType: number,
  { broker, access, apiVersion }: RequestContext,
): { findCoordinator(key: string): Promise<number> } {
  if (keyType === CoordinatorType.SHARE && apiVersion >= FIRST_VERSION_WITH_SHARE_KEYS) {
    access.require('ClusterAction', 'Cluster');
    if (SHARE_KEY.test(key)) return broker.shareCoordinator;
    throw new KafkaError(
      ErrorCode.INVALID_REQUEST,
      'The key of a share partition is GROUP:TOPIC_ID:PARTITION',
    );
  }
  const isTransaction = keyType === CoordinatorType.TRANSACTION;
  access.require('Describe', isTransaction ? 'TransactionalId' : 'Group', key);
  if (isTransaction) return broker.transactionCoordinator;
  if (keyType === CoordinatorType.GROUP) return broker.groupCoordinator;
  throw new KafkaError(ErrorCode.INVALID_REQUEST, `Version ${apiVersion} has no key type ${keyType}`);
}

function notFound(key: string, errorCode: number, errorMessage: string | null = null): Coordinator {
  return { key, nodeId: -1, host: '', port: -1, errorCode, errorMessage };
}
