import {
  type Connection,
  type ConnectionPool,
  describeError,
  groupBy,
  type Outcome,
  partitionName,
} from '@odradek/client';
import { createPool, describeFailure } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import {
  batchBaseOffset,
  FetchApi,
  isBatchIntact,
  IsolationLevel,
  ListOffsetsApi,
  splitBatches,
} from '@odradek/protocol';
import type { PartitionView } from '../messages.ts';
import type { ClusterObserver } from '../observe/cluster-observer.ts';
import { connectToLeader } from './leaders.ts';
import type { Gap } from './lists.ts';
import { FETCH_BYTES } from './log-scan.ts';
import type { TransactionalLog } from './outcomes.ts';

/**
 * Reads a topic at the leaders that the page shows. Unlike a client it never tries again, so that one partition's
 * trouble is reported at once and holds up no other.
 */
export class TopicReader {
  /** Each partition that has failed, once. */
  readonly gaps: Gap<number>[] = [];
  readonly #observer: ClusterObserver;
  readonly #topic: string;
  readonly #pool: ConnectionPool;

  constructor(observer: ClusterObserver, topic: string) {
    this.#observer = observer;
    this.#topic = topic;
    this.#pool = createPool(observer.security);
  }

  /** By partition. One that fails is left out, and noted as a gap. */
  async listOffsets(
    views: readonly PartitionView[],
    timestamp: number,
  ): Promise<Map<number, { offset: number; timestamp: number }>> {
    const found = new Map<number, { offset: number; timestamp: number }>();
    const asked = [...groupBy(views, ({ leader }) => leader)].map(async ([leader, share]) => {
      const partitions = share.map(({ partition }) => ({ partitionIndex: partition, timestamp }));
      try {
        const request = { replicaId: -1, topics: [{ name: this.#topic, partitions }] };
        const { topics } = await (await this.#connect(leader)).send(ListOffsetsApi, request);
        for (const result of topics.flatMap((topic) => topic.partitions)) {
          if (result.errorCode)
            this.gaps.push({ subject: result.partitionIndex, reason: refusal(leader, result) });
          else found.set(result.partitionIndex, result);
        }
      } catch (error) {
        for (const { partition } of share) this.noteGap(partition, error);
      }
    });
    await Promise.all(asked);
    return found;
  }

  log(view: PartitionView): TransactionalLog {
    return {
      fetch: async (offset) => {
        const { records } = await this.#fetch(view, offset, FETCH_BYTES, IsolationLevel.READ_UNCOMMITTED);
        const batches = records ? [...splitBatches(records)] : [];
        const corrupt = batches.find((batch) => !isBatchIntact(batch));
        if (corrupt) throw new UserError(`the batch at offset ${batchBaseOffset(corrupt)} is corrupt`);
        return batches;
      },
      stableOutcome: async (offset, producerId) => {
        const fetched = await this.#fetch(view, offset, 1, IsolationLevel.READ_COMMITTED);
        if (offset >= fetched.lastStableOffset) return 'unstable';
        const isAborted = fetched.abortedTransactions?.some(
          (aborted) => aborted.producerId === producerId && aborted.firstOffset <= offset,
        );
        return isAborted ? 'aborted' : 'committed';
      },
    };
  }

  noteGap(partition: number, error: unknown): void {
    const view = this.#observer.partitions.get(partitionName({ topic: this.#topic, partition }));
    const leader = view?.leader ?? null;
    this.gaps.push({
      subject: partition,
      reason: describeFailure(error, leader === null ? 'the leader' : `broker ${leader}`),
    });
  }

  close(): void {
    this.#pool.close();
  }

  async #fetch(
    { leader, partition }: PartitionView,
    fetchOffset: number,
    partitionMaxBytes: number,
    isolationLevel: number,
  ) {
    const response = await (
      await this.#connect(leader)
    ).send(FetchApi, {
      maxWaitMs: 0,
      minBytes: 1,
      isolationLevel,
      topics: [{ topic: this.#topic, partitions: [{ partition, fetchOffset, partitionMaxBytes }] }],
    });
    const result = response.responses[0]?.partitions[0];
    if (!result || result.errorCode) throw new UserError(refusal(leader, result ?? response));
    return result;
  }

  #connect(leader: number | null): Promise<Connection> {
    return connectToLeader(this.#observer, this.#pool, leader);
  }
}

const refusal = (leader: number | null, outcome: Outcome): string =>
  `broker ${leader} answers ${describeError(outcome)}`;
