import assert from 'node:assert/strict';
import {
  type ClusterMetadata,
  describeError,
  type KafkaClient,
  partitionName,
  throwIfError,
  type TopicPartition,
} from '@odradek/client';
import type { Finding } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import {
  AlterPartitionReassignmentsApi,
  ElectionType,
  ElectLeadersApi,
  ErrorCode,
  ListPartitionReassignmentsApi,
} from '@odradek/protocol';
import type { WaitOptions } from '../api.ts';
import { NotFoundError } from '../failure.ts';
import type { LocalCluster } from '../local-cluster.ts';
import { waitFor } from '../waiting.ts';
import { withDirectClient } from './direct-client.ts';

type PartitionMetadata = ClusterMetadata['topics'][number]['partitions'][number];

/** In order. It throws a NotFoundError unless the topic has all of `wanted`. */
export async function partitionsOf(
  client: KafkaClient,
  topic: string,
  wanted: readonly (number | undefined)[] = [],
): Promise<PartitionMetadata[]> {
  const [found] = (await client.retry(() => client.metadata([topic]))).topics;
  if (found?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
    throw new NotFoundError(`There is no topic ${topic}.`);
  throwIfError(found, `Topic ${topic}`);
  const count = found.partitions.length;
  const missing = wanted.find((partition = 0) => partition >= count);
  if (missing !== undefined)
    throw new NotFoundError(`There is no partition ${missing} of ${topic}: they are 0 to ${count - 1}.`);
  return found.partitions.toSorted((left, right) => left.partitionIndex - right.partitionIndex);
}

async function stateOf(
  client: KafkaClient,
  { topic, partition }: TopicPartition,
): Promise<PartitionMetadata> {
  const state = (await partitionsOf(client, topic, [partition]))[partition];
  assert(state);
  return state;
}

/** The new leader becomes the preferred one, or the controller would soon move leadership back. */
async function prefer(
  client: KafkaClient,
  where: TopicPartition,
  replicas: readonly number[],
  timeoutMs: number,
): Promise<void> {
  const { topic: name, partition } = where;
  const subject = partitionName(where);
  const listed = await client.sendToAny(ListPartitionReassignmentsApi, {
    timeoutMs,
    topics: [{ name, partitionIndexes: [partition] }],
  });
  throwIfError(listed, subject);
  if (listed.topics.some(({ partitions }) => partitions.length > 0))
    throw new UserError(`${subject} is being reassigned: move its leader after that.`);
  const altered = await client.sendToAny(AlterPartitionReassignmentsApi, {
    timeoutMs,
    topics: [{ name, partitions: [{ partitionIndex: partition, replicas }] }],
  });
  throwIfError(altered.responses[0]?.partitions[0] ?? altered, subject);
}

export function moveLeader(
  cluster: LocalCluster,
  { to, ...input }: TopicPartition & WaitOptions & { readonly to?: number },
): Promise<number> {
  const subject = partitionName(input);
  const what = `the leader of ${subject} to move`;
  return withDirectClient(cluster, { ...input, what }, (client, timeoutMs) => {
    let target = to;
    return waitFor(what, timeoutMs, async (): Promise<Finding<number>> => {
      const { leaderId, replicaNodes, isrNodes } = await stateOf(client, input);
      const canLead = (id: number): boolean =>
        isrNodes.includes(id) && cluster.broker(id).state === 'running';
      if (target === undefined && replicaNodes.length === 1)
        throw new UserError(`${subject} has only one replica.`);
      const start = replicaNodes.indexOf(leaderId) + 1;
      target ??= [...replicaNodes.slice(start), ...replicaNodes].find((id) => id !== leaderId && canLead(id));
      if (target === undefined) return { problems: ['no other replica is running and in sync'] };
      if (!replicaNodes.includes(target))
        throw new UserError(
          `Broker ${target} has no replica of ${subject}: ${replicaNodes.join(', ')} have.`,
        );
      if (!canLead(target)) return { problems: [`broker ${target} is not running and in sync`] };
      if (replicaNodes[0] !== target) {
        const replicas = [target, ...replicaNodes.filter((id) => id !== target)];
        await client.retry(() => prefer(client, input, replicas, timeoutMs));
      } else if (leaderId === target) {
        await cluster.watcher.waitForSpread(timeoutMs);
        return { value: target };
      }
      const topicPartitions = [{ topic: input.topic, partitions: [input.partition] }];
      const elected = await client.retry(() =>
        client.sendToAny(ElectLeadersApi, {
          electionType: ElectionType.PREFERRED,
          topicPartitions,
          timeoutMs,
        }),
      );
      const outcome = elected.replicaElectionResults[0]?.partitionResult[0] ?? elected;
      return { problems: [`broker ${leaderId} leads, and the election gave ${describeError(outcome)}`] };
    });
  });
}
