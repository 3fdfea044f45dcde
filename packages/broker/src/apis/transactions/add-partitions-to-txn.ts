import { isInternalTopic, type TopicPartition } from '@odradek/metadata';
import {
  AddPartitionsToTxnApi,
  ErrorCode,
  type RequestOf,
  type ResponseOf,
  transactionVersionOf,
} from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import { orFailure } from '../groups/shared.ts';
import { CLOSE_CONNECTION, defineHandler, type Reply, type RequestContext } from '../handler.ts';
import { withFencingFor } from './fencing.ts';
import { isLate } from './late-requests.ts';

type Request = RequestOf<typeof AddPartitionsToTxnApi>;
type Topics = Request['v3AndBelowTopics'];
type TopicResults = ResponseOf<typeof AddPartitionsToTxnApi>['resultsByTopicV3AndBelow'];

/** Adds all of a transaction's partitions or none. */
export const addPartitionsToTxn = defineHandler({
  api: AddPartitionsToTxnApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId', askedByHandler: 'up to version 3' },
    { needs: 'Write', on: 'Topic', askedByHandler: 'each that is named, up to version 3' },
    { needs: 'ClusterAction', on: 'Cluster', askedByHandler: 'from version 4' },
  ],
  async handle(request, context) {
    if (transactionVersionOf(AddPartitionsToTxnApi, context.apiVersion) === 1)
      return addForClient(request, context);
    context.access.require('ClusterAction', 'Cluster');
    const results = request.transactions.map(async (transaction) => ({
      transactionalId: transaction.transactionalId,
      topicResults: await orFailure(
        () => askForLeader(transaction, context.broker),
        ({ code }) => answer(transaction.topics, () => code),
      ),
    }));
    return { resultsByTransaction: await Promise.all(results) };
  },
  errorResponse: ({ v3AndBelowTopics }, errorCode) => ({
    errorCode,
    resultsByTopicV3AndBelow: answer(v3AndBelowTopics, () => errorCode),
  }),
});

async function addForClient(
  request: Request,
  context: RequestContext,
): Promise<Reply<typeof AddPartitionsToTxnApi>> {
  const { broker, access, apiVersion } = context;
  const topics = request.v3AndBelowTopics;
  const producer = {
    transactionalId: request.v3AndBelowTransactionalId,
    producerId: request.v3AndBelowProducerId,
    producerEpoch: request.v3AndBelowProducerEpoch,
  };
  access.require('Write', 'TransactionalId', producer.transactionalId);
  const denied = topics.filter(({ name }) => isInternalTopic(name) || !access.check('Write', 'Topic', name));
  const refusal = refuse(topics, broker, new Set(denied.map(({ name }) => name)));
  if (refusal) return { resultsByTopicV3AndBelow: refusal };
  const shard = await broker.transactionCoordinator.shardFor(producer.transactionalId);
  if (isLate(AddPartitionsToTxnApi, producer, context)) return CLOSE_CONNECTION;
  await withFencingFor('AddPartitionsToTxn', apiVersion, shard.addPartitions(producer, partitionsOf(topics)));
  return { resultsByTopicV3AndBelow: answer(topics, () => ErrorCode.NONE) };
}

/** What Kafka's leaders ask in this way, ours ask over the peer protocol. */
async function askForLeader(
  { topics, verifyOnly, ...producer }: Request['transactions'][number],
  broker: BrokerServices,
): Promise<TopicResults> {
  const refusal = refuse(topics, broker);
  if (refusal) return refusal;
  const shard = await broker.transactionCoordinator.shardFor(producer.transactionalId);
  const partitions = partitionsOf(topics);
  if (!verifyOnly) await shard.addPartitions(producer, partitions, 2);
  const errorCodes = verifyOnly ? await shard.verify(producer, partitions) : [];
  let index = 0;
  return answer(topics, () => errorCodes[index++] ?? ErrorCode.NONE);
}

/** Undefined if each partition exists and is allowed. */
function refuse(
  topics: Topics,
  broker: BrokerServices,
  denied?: ReadonlySet<string>,
): TopicResults | undefined {
  const refusalOf = (target: TopicPartition): number | undefined => {
    if (denied?.has(target.topic)) return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    return broker.metadataCache.topic(target.topic)?.partitions[target.partition]
      ? undefined
      : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  };
  if (!partitionsOf(topics).some(refusalOf)) return undefined;
  return answer(topics, (target) => refusalOf(target) ?? ErrorCode.OPERATION_NOT_ATTEMPTED);
}

function partitionsOf(topics: Topics): TopicPartition[] {
  return topics.flatMap(({ name, partitions }) =>
    Array.from(new Set(partitions), (partition) => ({ topic: name, partition })),
  );
}

/** Asks in the order of `partitionsOf`. */
function answer(topics: Topics, errorCodeOf: (target: TopicPartition) => number): TopicResults {
  return topics.map(({ name, partitions }) => ({
    name,
    resultsByPartition: Array.from(new Set(partitions), (partitionIndex) => ({
      partitionIndex,
      partitionErrorCode: errorCodeOf({ topic: name, partition: partitionIndex }),
    })),
  }));
}
