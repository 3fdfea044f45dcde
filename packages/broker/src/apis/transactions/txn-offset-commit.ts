import type { TransactionVerifier } from '@odradek/coordinator';
import {
  ErrorCode,
  type RequestOf,
  type ResponseInput,
  transactionVersionOf,
  TxnOffsetCommitApi,
} from '@odradek/protocol';
import { orFailure, requireGroupId } from '../groups/shared.ts';
import { CLOSE_CONNECTION, defineHandler, type RequestContext } from '../handler.ts';
import { isLate } from './late-requests.ts';

type Request = RequestOf<typeof TxnOffsetCommitApi>;
type Topic = Request['topics'][number];

const FIRST_VERSION_WITH_TOPIC_IDS = 6;
/** For each code that earlier clients would take for fatal: the first version that gets it, and what those get. */
const STAND_INS = new Map<number, readonly [firstVersion: number, standIn: number]>([
  [ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, [2, ErrorCode.COORDINATOR_NOT_AVAILABLE]],
  [ErrorCode.TRANSACTION_ABORTABLE, [4, ErrorCode.INVALID_TXN_STATE]],
  [ErrorCode.GROUP_ID_NOT_FOUND, [6, ErrorCode.ILLEGAL_GENERATION]],
  [ErrorCode.STALE_MEMBER_EPOCH, [6, ErrorCode.ILLEGAL_GENERATION]],
]);

/** Goes to the group's coordinator, which asks the transaction's as any partition's leader does. */
export const txnOffsetCommit = defineHandler({
  api: TxnOffsetCommitApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'Read', on: 'Group' },
    { needs: 'Read', on: 'Topic' },
  ],
  async handle(request, context) {
    const { broker, apiVersion } = context;
    if (isLate(TxnOffsetCommitApi, request, context, request.groupId)) return CLOSE_CONNECTION;
    const { metadataCache, groupCoordinator } = broker;
    const isById = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    const images = request.topics.map(({ name, topicId }) =>
      isById ? metadataCache.topicById(topicId) : metadataCache.topic(name),
    );
    const isKnown = (topicIndex: number, partition: number): boolean =>
      images[topicIndex]?.partitions[partition] !== undefined;
    const topics = request.topics.map((topic, index) => ({ ...topic, name: images[index]?.name ?? '' }));
    const commit = async (): Promise<number[][]> => {
      // A request with nothing to store must not begin a transaction.
      if (
        !topics.some(({ partitions }, index) =>
          partitions.some((each) => isKnown(index, each.partitionIndex)),
        )
      )
        return [];
      const shard = await groupCoordinator.shardFor(requireGroupId(request.groupId));
      const results = await shard.commitOffsetsInTransaction(
        { ...request, topics },
        verifierFor(request, context),
      );
      return results.map(({ partitions }) => partitions.map(({ errorCode }) => errorCode));
    };
    const errorCodes = await orFailure(commit, ({ code }) =>
      topics.map(({ partitions }) => partitions.map(() => code)),
    );
    return answer(request, (topicIndex, { partitionIndex }, index) => {
      if (isById && !images[topicIndex]) return ErrorCode.UNKNOWN_TOPIC_ID;
      if (!isKnown(topicIndex, partitionIndex)) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      return inWordsOf(apiVersion, errorCodes[topicIndex]?.[index] ?? ErrorCode.UNKNOWN_SERVER_ERROR);
    });
  },
  errorResponse: (request, errorCode) => answer(request, () => errorCode),
});

function verifierFor(request: Request, context: RequestContext): Pick<TransactionVerifier, 'verify'> {
  const version = transactionVersionOf(TxnOffsetCommitApi, context.apiVersion);
  return {
    async verify(transactionalId, producerId, epoch, partitions) {
      const errorCodes = await context.broker.transactionVerifier.verify(
        transactionalId,
        producerId,
        epoch,
        partitions,
        version,
      );
      // Its retry may have overtaken it meanwhile.
      return isLate(TxnOffsetCommitApi, request, context, request.groupId)
        ? [ErrorCode.NETWORK_EXCEPTION]
        : errorCodes;
    },
  };
}

function inWordsOf(apiVersion: number, errorCode: number): number {
  // A marker has come between the verification and the append. In version 2, a retry adds the group again.
  if (errorCode === ErrorCode.INVALID_TXN_STATE && transactionVersionOf(TxnOffsetCommitApi, apiVersion) === 2)
    return ErrorCode.CONCURRENT_TRANSACTIONS;
  const [firstVersion, standIn] = STAND_INS.get(errorCode) ?? [0, errorCode];
  return apiVersion < firstVersion ? standIn : errorCode;
}

function answer(
  { topics }: Request,
  errorCodeOf: (topicIndex: number, partition: Topic['partitions'][number], index: number) => number,
): ResponseInput<typeof TxnOffsetCommitApi> {
  return {
    topics: topics.map(({ name, topicId, partitions }, topicIndex) => ({
      name,
      topicId,
      partitions: partitions.map((partition, index) => ({
        partitionIndex: partition.partitionIndex,
        errorCode: errorCodeOf(topicIndex, partition, index),
      })),
    })),
  };
}
