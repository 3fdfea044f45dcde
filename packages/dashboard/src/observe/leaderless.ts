import { partitionName, type TopicPartition } from '@odradek/client';
import { awaitedBrokers } from '@odradek/observer';
import { decodeLeaderAndIsr, ZnodePath, type ZooKeeperClient } from '@odradek/zookeeper';
import type { LeaderlessView } from '../messages.ts';

const MAX_PARTITIONS = 200;
const MAX_NAMES = 5;

export const NONE_LEADERLESS: LeaderlessView = { sets: [], isCut: false };

const byUsersFirst = (left: string, right: string): number =>
  Number(left.startsWith('__')) - Number(right.startsWith('__'));

/** Stops soon after there are more than are looked up. */
async function storedPartitions(client: ZooKeeperClient, root: string): Promise<TopicPartition[]> {
  const found: TopicPartition[] = [];
  const topics = (await client.getChildren(root + ZnodePath.topics)) ?? [];
  for (const topic of topics
    .sort()
    .sort(byUsersFirst)
    .slice(0, MAX_PARTITIONS + 1)) {
    const { length } = (await client.getChildren(root + ZnodePath.partitions(topic))) ?? [];
    for (let partition = 0; partition < length; partition++) found.push({ topic, partition });
    if (found.length > MAX_PARTITIONS) break;
  }
  return found;
}

/** Which brokers the `offline` partitions wait for. If no broker has said which those are, it looks at all. */
export async function readLeaderless(
  client: ZooKeeperClient,
  root: string,
  offline: readonly TopicPartition[] | undefined,
  liveIds: ReadonlySet<number>,
): Promise<LeaderlessView> {
  const partitions =
    offline?.toSorted((left, right) => byUsersFirst(left.topic, right.topic)) ??
    (await storedPartitions(client, root));
  const states = await Promise.all(
    partitions.slice(0, MAX_PARTITIONS).map(async (target) => {
      const znode = await client.getData(root + ZnodePath.partitionState(target.topic, target.partition));
      return { name: partitionName(target), state: znode && decodeLeaderAndIsr(znode) };
    }),
  );
  const sets = new Map<string, LeaderlessView['sets'][number]>();
  for (const { name, state } of states) {
    if (!state || liveIds.has(state.leader)) continue;
    const awaited = awaitedBrokers(state, liveIds);
    const key = JSON.stringify(awaited);
    const { partitionCount = 0, partitions: names = [] } = sets.get(key) ?? {};
    sets.set(key, {
      ...awaited,
      partitionCount: partitionCount + 1,
      partitions: [...names, name].slice(0, MAX_NAMES),
    });
  }
  return {
    sets: [...sets.values()].sort((left, right) => right.partitionCount - left.partitionCount),
    isCut: partitions.length > MAX_PARTITIONS,
  };
}
