import { groupBy, type KafkaClient, partitionName, type TopicPartition } from '@odradek/client';
import { findPartitions, liveBrokerIds } from '../common/cluster.ts';
import { describeLogDirectories, type StoredReplica } from '../common/log-dirs.ts';
import { table } from '../common/output.ts';
import { listMoves } from './moves.ts';
import type { Target } from './plan.ts';

export type Copy = StoredReplica & { readonly broker: number; readonly path: string };

export interface Progress extends TopicPartition {
  /** `elsewhere`: nothing is moving, and the partition is not where the plan wants it. */
  readonly status: 'done' | 'moving' | 'elsewhere';
  readonly replicas: readonly number[];
  readonly targetReplicas: readonly number[];
  /** Of the copies that are being made. */
  readonly copiedBytes: number;
  readonly totalBytes: number;
}

/** Every copy on the running brokers, by the name of its partition. */
export async function findCopies(client: KafkaClient): Promise<Map<string, Copy[]>> {
  const directories = await Promise.all(
    (await liveBrokerIds(client)).map((id) => describeLogDirectories(client, id)),
  );
  const copies = directories
    .flat()
    .flatMap(({ broker, path, replicas }) => replicas.map((replica) => ({ ...replica, broker, path })));
  return groupBy(copies, partitionName);
}

export async function measureProgress(client: KafkaClient, plan: readonly Target[]): Promise<Progress[]> {
  // Moves are read first: one that ends in between then shows as moving, not as elsewhere.
  const moves = new Map((await listMoves(client)).map((move) => [partitionName(move), move]));
  const targets = await findPartitions(client, plan);
  const copiesByPartition = await findCopies(client);
  return targets.map(({ topic, partition, replicas, directories = new Map<number, string>(), state }) => {
    const name = partitionName({ topic, partition });
    const copies = copiesByPartition.get(name) ?? [];
    const adding = moves.get(name)?.addingReplicas ?? [];
    const futures = copies.filter(({ isFuture }) => isFuture);
    const growing = copies.filter(({ broker, isFuture }) => isFuture || adding.includes(broker));
    const sizeBytes = Math.max(0, ...copies.map((copy) => copy.sizeBytes));
    const isInPlace =
      state.replicas.join() === replicas.join() &&
      [...directories].every(([broker, path]) =>
        copies.some((copy) => copy.broker === broker && copy.path === path),
      );
    return {
      topic,
      partition,
      status: moves.has(name) || futures.length > 0 ? 'moving' : isInPlace ? 'done' : 'elsewhere',
      replicas: state.replicas,
      targetReplicas: replicas,
      copiedBytes: growing.reduce((sum, copy) => sum + copy.sizeBytes, 0),
      totalBytes: sizeBytes * (adding.length + futures.length),
    };
  });
}

export function formatProgress(progress: readonly Progress[]): string[] {
  return table(progress, {
    TOPIC: ({ topic }) => topic,
    PARTITION: ({ partition }) => partition,
    STATUS: ({ status }) => status,
    REPLICAS: ({ replicas }) => replicas,
    TARGET: ({ targetReplicas }) => targetReplicas,
    COPIED: (row) => (row.totalBytes > 0 ? formatCopied([row]) : undefined),
  });
}

export function summarize(progress: readonly Progress[]): string {
  const doneCount = progress.filter(({ status }) => status === 'done').length;
  const copying = progress.some(({ totalBytes }) => totalBytes > 0)
    ? `; the rest have copied ${formatCopied(progress)}`
    : '';
  return `${doneCount} of ${progress.length} done${copying}`;
}

function formatCopied(progress: readonly Progress[]): string {
  const copiedBytes = progress.reduce((sum, row) => sum + row.copiedBytes, 0);
  const totalBytes = progress.reduce((sum, row) => sum + row.totalBytes, 0);
  return `${Math.floor((100 * copiedBytes) / totalBytes)}% of ${(totalBytes / 1e6).toFixed(1)} MB`;
}
