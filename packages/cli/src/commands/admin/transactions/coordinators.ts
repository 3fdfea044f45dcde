import { Coordinator, type KafkaClient, throwIfError, type TopicPartition } from '@odradek/client';
import {
  DescribeTransactionsApi,
  ErrorCode,
  ListTransactionsApi,
  type RequestInput,
} from '@odradek/protocol';
import { comparePartitions, compareText, liveBrokerIds } from '../common/cluster.ts';

export interface ListedTransaction {
  readonly transactionalId: string;
  readonly coordinator: number;
  readonly producerId: number;
  readonly state: string;
}

export interface DescribedTransaction extends Omit<ListedTransaction, 'coordinator'> {
  readonly producerEpoch: number;
  readonly timeoutMs: number;
  /** Null before the producer's first transaction. */
  readonly startTimestampMs: number | null;
  readonly partitions: readonly TopicPartition[];
}

/** Each broker knows only the ids that it coordinates. */
export async function listTransactions(
  client: KafkaClient,
  filters: RequestInput<typeof ListTransactionsApi>,
): Promise<ListedTransaction[]> {
  const lists = await client.retry(async () =>
    Promise.all(
      (await liveBrokerIds(client)).map(async (coordinator) => {
        const response = await client.send(coordinator, ListTransactionsApi, filters);
        throwIfError(response, `Broker ${coordinator}`);
        return response.transactionStates.map(({ transactionalId, producerId, transactionState: state }) => ({
          transactionalId,
          coordinator,
          producerId,
          state,
        }));
      }),
    ),
  );
  return lists.flat().sort((a, b) => compareText(a.transactionalId, b.transactionalId));
}

/** Undefined if there is no such id. */
export async function describeTransaction(
  client: KafkaClient,
  transactionalId: string,
): Promise<DescribedTransaction | undefined> {
  const coordinator: Coordinator = new Coordinator(client, 'Transaction', transactionalId);
  const request = { transactionalIds: [transactionalId] };
  const found = await coordinator.ask(
    DescribeTransactionsApi,
    request,
    (response) => response.transactionStates[0],
  );
  if (found.errorCode === ErrorCode.TRANSACTIONAL_ID_NOT_FOUND) return undefined;
  coordinator.check(found);
  return {
    transactionalId,
    state: found.transactionState,
    producerId: found.producerId,
    producerEpoch: found.producerEpoch,
    timeoutMs: found.transactionTimeoutMs,
    startTimestampMs: found.transactionStartTimeMs < 0 ? null : found.transactionStartTimeMs,
    partitions: found.topics
      .flatMap(({ topic, partitions }) => partitions.map((partition) => ({ topic, partition })))
      .sort(comparePartitions),
  };
}
