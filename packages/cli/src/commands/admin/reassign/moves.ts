import {
  byTopic,
  groupBy,
  type KafkaClient,
  partitionName,
  throwIfError,
  type TopicPartition,
} from '@odradek/client';
import {
  AlterPartitionReassignmentsApi,
  AlterReplicaLogDirsApi,
  ErrorCode,
  ListPartitionReassignmentsApi,
} from '@odradek/protocol';
import { ADMIN_TIMEOUT_MS, comparePartitions, sendToController } from '../common/cluster.ts';
import { throwIfAnyFailed } from '../common/output.ts';

/** A reassignment under way. Its replicas are the old and the new together. */
export interface Move extends TopicPartition {
  readonly replicas: readonly number[];
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
}

export interface DirectoryMove extends TopicPartition {
  readonly broker: number;
  readonly path: string;
}

export async function listMoves(client: KafkaClient): Promise<Move[]> {
  await client.metadata([]);
  const { topics } = await client.retry(async () => {
    const response = await sendToController(client, ListPartitionReassignmentsApi, {
      topics: null,
      timeoutMs: ADMIN_TIMEOUT_MS,
    });
    throwIfError(response, 'Listing reassignments');
    return response;
  });
  return topics
    .flatMap(({ name, partitions }) =>
      partitions.map(({ partitionIndex, ...move }) => ({ topic: name, partition: partitionIndex, ...move })),
    )
    .sort(comparePartitions);
}

/** Null replicas cancels a move. One that has just finished needs no cancelling. */
export async function alterReplicas(
  client: KafkaClient,
  targets: readonly (TopicPartition & { readonly replicas: readonly number[] | null })[],
): Promise<void> {
  if (targets.length === 0) return;
  const response = await sendToController(client, AlterPartitionReassignmentsApi, {
    timeoutMs: ADMIN_TIMEOUT_MS,
    topics: byTopic(targets, ({ partition, replicas }) => ({ partitionIndex: partition, replicas })),
  });
  throwIfError(response, 'The reassignment');
  const results = response.responses.flatMap(({ name, partitions }) =>
    partitions.map((result) => ({
      ...result,
      subject: partitionName({ topic: name, partition: result.partitionIndex }),
    })),
  );
  throwIfAnyFailed(results.filter(({ errorCode }) => errorCode !== ErrorCode.NO_REASSIGNMENT_IN_PROGRESS));
}

/** A broker that lacks the replica remembers the directory for when it comes, and answers REPLICA_NOT_AVAILABLE. */
export async function alterDirectories(client: KafkaClient, moves: readonly DirectoryMove[]): Promise<void> {
  for (const [broker, own] of groupBy(moves, (move) => move.broker)) {
    const dirs = [...groupBy(own, ({ path }) => path)].map(([path, replicas]) => ({
      path,
      topics: byTopic(replicas, ({ partition }) => partition),
    }));
    const { results } = await client.send(broker, AlterReplicaLogDirsApi, { dirs });
    const outcomes = results.flatMap(({ topicName, partitions }) =>
      partitions.map(({ partitionIndex, errorCode }) => ({
        errorCode,
        subject: `${topicName}-${partitionIndex} on broker ${broker}`,
      })),
    );
    throwIfAnyFailed(outcomes.filter(({ errorCode }) => errorCode !== ErrorCode.REPLICA_NOT_AVAILABLE));
  }
}
