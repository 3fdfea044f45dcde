import type { TopicPartition } from '@odradek/metadata';
import type { TransactionVersion } from '@odradek/protocol';

/**
 * Empty -> Ongoing (the producer adds partitions) -> PrepareCommit or PrepareAbort (decided for good, and the
 * markers are on their way) -> CompleteCommit or CompleteAbort -> Ongoing again. InitProducerId leads to Empty.
 *
 * A state is stored as its place in this list.
 */
export const TRANSACTION_STATES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
] as const;
export type TransactionState = (typeof TRANSACTION_STATES)[number];

export interface Producer {
  readonly producerId: number;
  readonly producerEpoch: number;
}

/** Who a request claims to be. */
export interface TransactionalProducer extends Producer {
  readonly transactionalId: string;
}

export type PartitionsByTopic = ReadonlyMap<string, ReadonlySet<number>>;

/** All that is known of a transactional id: its producer, and its latest transaction. */
export interface Transaction extends TransactionalProducer {
  readonly state: TransactionState;
  readonly timeoutMs: number;
  /** Those that need a marker. */
  readonly partitions: PartitionsByTopic;
  /** -1 until this producer's first transaction. */
  readonly startTimestampMs: number;
  readonly updateTimestampMs: number;
  /** Of the request that last added partitions or decided. An abort by the coordinator counts as version 2. */
  readonly transactionVersion: TransactionVersion;
  /** What the producer was before this epoch, unless another took it over. It tells a retry from a zombie. */
  readonly bumpedFrom: Producer | undefined;
  /** While the markers use up the last epoch of `producerId`: the id that takes its place. */
  readonly nextProducerId: number | undefined;
}

/** What the producer's next request has to name. */
export function currentProducer({ producerId, producerEpoch, nextProducerId }: Transaction): Producer {
  return nextProducerId === undefined
    ? { producerId, producerEpoch }
    : { producerId: nextProducerId, producerEpoch: 0 };
}

export function isEnding({ state }: Transaction): boolean {
  return state === 'PrepareCommit' || state === 'PrepareAbort';
}

/** Whether it may hold back consumers that read committed records. */
export function isOpen(transaction: Transaction): boolean {
  return transaction.state === 'Ongoing' || isEnding(transaction);
}

export function listPartitions({ partitions }: Transaction): TopicPartition[] {
  return [...partitions].flatMap(([topic, indexes]) =>
    Array.from(indexes, (partition) => ({ topic, partition })),
  );
}
