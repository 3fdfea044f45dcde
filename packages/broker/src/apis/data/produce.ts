// Produce, versions 3 to 13. Versions 0 to 2 are advertised for old librdkafka's sake, and refused.
// A request goes through four steps: screen, verify, append and await. Most wait only in the last.
import { isInternalTopic } from '@odradek/metadata';
import {
  BATCH_HEADER_BYTES,
  batchCompression,
  ErrorCode,
  InvalidRecordsError,
  isBatchIntact,
  isTransactionalBatch,
  KafkaError,
  ProduceApi,
  type RequestOf,
} from '@odradek/protocol';
import { ACKS_ALL, DelayedOperation } from '@odradek/replication';
import { CLOSE_CONNECTION, defineHandler, NO_RESPONSE, type Reply, type RequestContext } from '../handler.ts';
import { type CurrentLeader, LeaderHints } from './leader-hints.ts';
import { kafkaErrorOf, withoutStorageError } from './partition-errors.ts';
import { isLateWrite, type Verdicts, verifyTransaction } from './produce-verification.ts';
import { type Admissions, screenBatches } from './screen-batches.ts';

const FIRST_SERVED_VERSION = 3;
const FIRST_VERSION_WITH_STORAGE_ERROR = 4;
const FIRST_VERSION_WITH_ZSTD = 7;
const FIRST_VERSION_WITH_TOPIC_IDS = 13;
/** A batch may inflate a thousandfold, and the thread serves nobody else meanwhile. Later ones are sent again. */
const MAX_APPENDING_MS = 1000;
const NO_BYTES = Buffer.alloc(0);

type Request = RequestOf<typeof ProduceApi>;
type TopicData = Request['topicData'][number];
type PartitionData = TopicData['partitionData'][number];
type Outcome = Reply<typeof ProduceApi> | Promise<Reply<typeof ProduceApi>>;

/** What the steps before the append have learnt of a request's batches. */
interface Findings {
  readonly admissions: Admissions;
  /** Undefined for a request without a transactional id. */
  readonly verdicts: Verdicts | undefined;
}

interface PartitionResponse {
  readonly index: number;
  errorCode: number;
  baseOffset: number;
  logAppendTimeMs: number;
  logStartOffset: number;
  errorMessage: string | null;
  recordErrors: InvalidRecordsError['recordErrors'] | undefined;
  currentLeader: CurrentLeader | undefined;
}

export const produceHandler = defineHandler({
  api: ProduceApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'Write', on: 'Topic' },
  ],
  isPipelined: true,
  firstServedVersion: FIRST_SERVED_VERSION,

  handle(request, context) {
    const { acks, transactionalId, topicData } = request;
    if (context.apiVersion < FIRST_SERVED_VERSION) throw new KafkaError(ErrorCode.UNSUPPORTED_VERSION);
    if (acks !== 0 && acks !== 1 && acks !== ACKS_ALL) throw new KafkaError(ErrorCode.INVALID_REQUIRED_ACKS);
    const { broker, connection } = context;
    if (context.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS)
      for (const topic of topicData) topic.name = broker.metadataCache.topicById(topic.topicId)?.name ?? '';
    const verifyAndAppend = (admissions: Admissions): Outcome => {
      const verifying =
        transactionalId === null ? undefined : verifyTransaction(context, transactionalId, topicData);
      return connection.appendOrder.take(verifying, (verdicts) =>
        isLateWrite(request, context)
          ? CLOSE_CONNECTION
          : appendAndAwait(request, { admissions, verdicts }, context),
      );
    };
    const screening = screenBatches(request, context);
    if (!(screening instanceof Promise)) return verifyAndAppend(screening);
    const reply = screening.then(verifyAndAppend);
    // Registered second, so this request takes its turn before the connection's next one starts.
    connection.holdUntil(screening);
    return reply;
  },

  errorResponse({ acks, topicData }, errorCode): Reply<typeof ProduceApi> {
    if (acks === 0) return CLOSE_CONNECTION;
    return {
      responses: topicData.map(({ name, topicId, partitionData }) => ({
        name,
        topicId,
        partitionResponses: partitionData.map(({ index }) => ({ ...unanswered(index), errorCode })),
      })),
    };
  },
});

function appendAndAwait(request: Request, findings: Findings, context: RequestContext): Outcome {
  const { acks } = request;
  const { clock } = context.broker.platform;
  const operation = new DelayedOperation(clock);
  const deadlineMs = clock.monotonicMs() + MAX_APPENDING_MS;
  const responses = request.topicData.map((topic) => ({
    name: topic.name,
    topicId: topic.topicId,
    partitionResponses: topic.partitionData.map((data) =>
      clock.monotonicMs() > deadlineMs
        ? { ...unanswered(data.index), errorCode: ErrorCode.REQUEST_TIMED_OUT }
        : append(topic, data, acks, findings, operation, context),
    ),
  }));
  if (acks !== 0)
    return operation.complete(request.timeoutMs, {
      responses,
      nodeEndpoints: addLeaderHints(responses, context),
    });
  // With no response to carry an error, only a closed connection makes the producer refresh its metadata.
  const hasFailed = responses.some((topic) => topic.partitionResponses.some((each) => each.errorCode !== 0));
  return hasFailed ? CLOSE_CONNECTION : NO_RESPONSE;
}

/** Returns the leaders' addresses. An error that comes after the append needs no hint. */
function addLeaderHints(
  responses: readonly { name: string; partitionResponses: readonly PartitionResponse[] }[],
  context: RequestContext,
): LeaderHints['nodeEndpoints'] {
  let hints: LeaderHints | undefined;
  for (const { name, partitionResponses } of responses) {
    for (const response of partitionResponses) {
      const { index, errorCode } = response;
      if (errorCode === ErrorCode.NONE) continue;
      const isLast = response === responses.at(-1)?.partitionResponses.at(-1);
      hints ??= new LeaderHints('Produce', context);
      response.currentLeader = hints.currentLeader(
        context.broker.metadataCache.topic(name),
        index,
        errorCode,
        isLast,
      );
    }
  }
  return hints?.nodeEndpoints;
}

function unanswered(index: number): PartitionResponse {
  return {
    index,
    errorCode: ErrorCode.NONE,
    baseOffset: -1,
    logAppendTimeMs: -1,
    logStartOffset: -1,
    errorMessage: null,
    recordErrors: undefined,
    currentLeader: undefined,
  };
}

/** The response is filled in when the batch is as safe as `acks` asks, or has failed to become so. */
function append(
  { name: topic, topicId }: TopicData,
  { index, records }: PartitionData,
  acks: number,
  { admissions, verdicts }: Findings,
  operation: DelayedOperation,
  { broker, apiVersion }: RequestContext,
): PartitionResponse {
  const response = unanswered(index);
  try {
    // Asked again, since the name may have passed to a new topic while the request waited.
    if (apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS && broker.metadataCache.topic(topic)?.id !== topicId)
      throw new KafkaError(ErrorCode.UNKNOWN_TOPIC_ID);
    if (isInternalTopic(topic)) {
      throw new KafkaError(ErrorCode.INVALID_TOPIC_EXCEPTION, `Cannot append to internal topic ${topic}`);
    }
    const partition = broker.replicaManager.leaderPartition(topic, index);
    const batch = records ?? NO_BYTES;
    requireSupportedBatch(batch, verdicts !== undefined, apiVersion);
    const verdict = verdicts?.get(batch);
    if (verdict instanceof KafkaError) throw verdict;
    response.logStartOffset = partition.log.logStartOffset;
    const { baseOffset, lastOffset, logAppendTimeMs } = partition.append(
      batch,
      acks,
      verdict,
      admissions?.get(batch),
    );
    if (acks === 0) return response;
    operation.add(partition, acks === ACKS_ALL ? 'committed' : 'written', lastOffset + 1, (errorCode) => {
      response.errorCode = errorAfterAppend(errorCode);
      if (errorCode !== ErrorCode.NONE) return;
      // A retry so late that its offsets are forgotten. Clients take this error for a success.
      if (baseOffset < 0) response.errorCode = ErrorCode.DUPLICATE_SEQUENCE_NUMBER;
      response.baseOffset = baseOffset;
      response.logAppendTimeMs = logAppendTimeMs;
    });
  } catch (thrown) {
    const { code, message } = kafkaErrorOf(thrown);
    response.errorCode = apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR ? withoutStorageError(code) : code;
    response.errorMessage = message;
    if (thrown instanceof InvalidRecordsError) response.recordErrors = thrown.recordErrors;
  }
  return response;
}

/** A damaged batch is left for the log to refuse, whatever its header seems to say. */
function requireSupportedBatch(batch: Buffer, hasTransactionalId: boolean, apiVersion: number): void {
  if (batch.length < BATCH_HEADER_BYTES) return;
  if (!hasTransactionalId && isTransactionalBatch(batch) && isBatchIntact(batch)) {
    throw new KafkaError(
      ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
      'A transactional batch needs a request with a transactional id',
    );
  }
  if (apiVersion < FIRST_VERSION_WITH_ZSTD && isBatchIntact(batch) && batchCompression(batch) === 'zstd') {
    throw new KafkaError(ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, 'zstd needs Produce version 7 or later');
  }
}

/** The next leader may have the batch, and clients read NOT_LEADER_OR_FOLLOWER as "not written". */
function errorAfterAppend(errorCode: number): number {
  const isUnknownFate = withoutStorageError(errorCode) === ErrorCode.NOT_LEADER_OR_FOLLOWER;
  return isUnknownFate ? ErrorCode.REQUEST_TIMED_OUT : errorCode;
}
