import {
  byTopic,
  type Connection,
  type ConnectionPool,
  groupBy,
  partitionName,
  type TopicPartition,
} from '@odradek/client';
import { clientAddress, createPool } from '@odradek/observer';
import { parseAddress, UserError } from '@odradek/platform';
import { ListOffsetsApi, ListOffsetsTimestamp } from '@odradek/protocol';
import type { ClusterObserver } from '../observe/cluster-observer.ts';
import { whyNotRunning } from './readings.ts';

/** Fails at once for a leader that is known not to run. */
export function connectToLeader(
  { brokers, security }: ClusterObserver,
  pool: ConnectionPool,
  leader: number | null,
): Promise<Connection> {
  if (leader === null) throw new UserError('there is no leader to read from');
  const problem = whyNotRunning(brokers, leader);
  const broker = brokers.find(({ registration }) => registration.id === leader);
  const address = broker && parseAddress(clientAddress(broker.registration, security) ?? '');
  if (problem !== undefined || !address) throw new UserError(problem ?? `broker ${leader} has no address`);
  return pool.connect(address);
}

/** By `topic-partition`, in one request to each leader. One that its leader does not give is left out. */
export async function readHighWatermarks(
  observer: ClusterObserver,
  partitions: readonly TopicPartition[],
): Promise<Map<string, number>> {
  const views = [...new Set(partitions.map(partitionName))].flatMap(
    (name) => observer.partitions.get(name) ?? [],
  );
  const found = new Map<string, number>();
  const pool = createPool(observer.security);
  await Promise.allSettled(
    [...groupBy(views, ({ leader }) => leader)].map(async ([leader, share]) => {
      const topics = byTopic(share, ({ partition }) => ({
        partitionIndex: partition,
        timestamp: ListOffsetsTimestamp.LATEST,
      }));
      const connection = await connectToLeader(observer, pool, leader);
      const response = await connection.send(ListOffsetsApi, { replicaId: -1, topics });
      for (const { name: topic, partitions: results } of response.topics)
        for (const { errorCode, partitionIndex: partition, offset } of results)
          if (!errorCode) found.set(partitionName({ topic, partition }), offset);
    }),
  );
  pool.close();
  return found;
}
