import type { TopicPartition } from '@odradek/metadata';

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
  /** What the producer was before it asked for this epoch, by which its retry is told from a zombie (KIP-360). */
  readonly bumpedFrom: Producer | undefined;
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
