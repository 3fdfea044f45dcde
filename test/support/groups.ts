import { KafkaClient } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import {
  type Api,
  ConsumerProtocolAssignment,
  decodeConsumerProtocol,
  DescribeGroupsApi,
  ErrorCode,
  FindCoordinatorApi,
  OffsetFetchApi,
  type RequestInput,
} from '@odradek/protocol';
import { expect } from 'vitest';
import { eventually } from './eventually.ts';

export function connectClient({ bootstrapServers }: { bootstrapServers: string[] }) {
  return new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers },
  );
}

export function coordinatorOf(client: KafkaClient, groupId: string): Promise<number> {
  return eventually(async () => {
    const { errorCode, nodeId } = await client.sendToAny(FindCoordinatorApi, { key: groupId }, 3);
    expect(errorCode).toBe(ErrorCode.NONE);
    return nodeId;
  });
}

/** A group id that this broker coordinates. */
export async function groupOn(client: KafkaClient, brokerId: number, prefix: string): Promise<string> {
  for (let suffix = 0; suffix < 100; suffix++) {
    const groupId = `${prefix}-${suffix}`;
    if ((await coordinatorOf(client, groupId)) === brokerId) return groupId;
  }
  throw new Error(`Broker ${brokerId} coordinates no group`);
}

export async function askCoordinator<A extends Api>(
  client: KafkaClient,
  groupId: string,
  api: A,
  body: RequestInput<A>,
) {
  return client.send(await coordinatorOf(client, groupId), api, body);
}

export async function describeGroup(client: KafkaClient, groupId: string) {
  const [group] = (await askCoordinator(client, groupId, DescribeGroupsApi, { groups: [groupId] })).groups;
  expect(group.errorCode).toBe(group.groupState === 'Dead' ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.NONE);
  return group;
}

/** In the order of `partitionIndexes`, with -1 where there is no commit. */
export async function committedOffsets(
  client: KafkaClient,
  groupId: string,
  name: string,
  partitionIndexes: number[],
) {
  const request = { groups: [{ groupId, topics: [{ name, partitionIndexes }] }] };
  const [group] = (await askCoordinator(client, groupId, OffsetFetchApi, request)).groups;
  expect(group.errorCode).toBe(ErrorCode.NONE);
  return group.topics[0].partitions.map(({ committedOffset }) => committedOffset);
}

/** The partition numbers in a member's assignment. */
export function partitionsOf(assignment: Buffer): number[] {
  if (assignment.length === 0) return [];
  const { assignedPartitions } = decodeConsumerProtocol(ConsumerProtocolAssignment, assignment);
  return assignedPartitions.flatMap(({ partitions }) => partitions).sort();
}
