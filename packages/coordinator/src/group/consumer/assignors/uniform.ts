import assert from 'node:assert/strict';
import { type PartitionKey, partitionKey, partitionOfKey } from '../../epochs/assignment.ts';
import { type Assignor, type Subscriber, subscribersByTopic } from './assignor.ts';

/** Each round is more even than the last. Like Kafka, this settles for less if subscriptions overlap in a long chain. */
const MAX_ROUNDS = 16;

interface Holder extends Subscriber {
  readonly index: number;
  /** How many partitions it holds in all pools. */
  load: number;
}

/** The topics that have the same subscribers, and whose partitions are therefore interchangeable. */
interface Pool {
  readonly held: ReadonlyMap<Holder, PartitionKey[]>;
  readonly free: Set<PartitionKey>;
}

/** Evens out how many partitions the members have, and leaves with each as many of its own as that allows. */
export const assignUniformly: Assignor = (members, partitionCounts) => {
  const holders = members.map((member, index) => ({ ...member, index, load: 0 }));
  const poolsByTopic = poolTopics(holders, partitionCounts);
  for (const holder of holders) {
    for (const key of holder.previous) {
      const pool = poolsByTopic.get(partitionOfKey(key).topicId);
      const held = pool?.held.get(holder);
      if (!held || !pool?.free.delete(key)) continue;
      held.push(key);
      holder.load += 1;
    }
  }
  // Those with the least choice go first.
  const pools = [...new Set(poolsByTopic.values())].sort((left, right) => left.held.size - right.held.size);
  for (const pool of pools) level(pool, false);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    if (pools.filter((pool) => level(pool, true)).length === 0) break;
  }
  const targets = new Map(members.map(({ id }) => [id, new Set<PartitionKey>()]));
  for (const { held } of pools)
    for (const [{ id }, keys] of held) for (const key of keys) targets.get(id)?.add(key);
  return targets;
};

function poolTopics(
  holders: readonly Holder[],
  partitionCounts: ReadonlyMap<string, number>,
): Map<string, Pool> {
  const poolsBySubscribers = new Map<string, Pool>();
  const poolsByTopic = new Map<string, Pool>();
  for (const [topicId, subscribers] of subscribersByTopic(holders)) {
    const name = subscribers.map(({ index }) => index).join();
    const pool = poolsBySubscribers.get(name) ?? {
      held: new Map(subscribers.map((each) => [each, []])),
      free: new Set(),
    };
    poolsBySubscribers.set(name, pool);
    poolsByTopic.set(topicId, pool);
    const count = partitionCounts.get(topicId) ?? 0;
    for (let partition = 0; partition < count; partition++) pool.free.add(partitionKey(topicId, partition));
  }
  return poolsByTopic;
}

/**
 * Pours partitions over a pool's members like water over uneven ground: the free ones, and with `mayMove` those
 * that are held too. Returns whether any changed hands.
 */
function level({ held, free }: Pool, mayMove: boolean): boolean {
  const shares = Array.from(held, ([holder, keys]) => {
    const movable = mayMove ? keys.length : 0;
    return { holder, keys, ground: holder.load - movable, targetLoad: holder.load };
  });
  const volume = shares.reduce((sum, { holder, ground }) => sum + holder.load - ground, free.size);
  const volumeBelow = (height: number): number =>
    shares.reduce((sum, { ground }) => sum + Math.max(height - ground, 0), 0);
  let [height, tooHigh] = [0, (shares[0]?.ground ?? 0) + volume + 1];
  while (tooHigh - height > 1) {
    const middle = Math.floor((height + tooHigh) / 2);
    if (volumeBelow(middle) <= volume) height = middle;
    else tooHigh = middle;
  }
  // What is left over goes first to those that hold it already.
  let spare = volume - volumeBelow(height);
  for (const share of shares.toSorted((left, right) => right.holder.load - left.holder.load)) {
    const getsSpare = share.ground <= height && spare-- > 0;
    share.targetLoad = Math.max(share.ground, height) + Number(getsSpare);
  }
  const moving = [
    ...free,
    ...shares.flatMap(({ holder, keys, targetLoad }) =>
      keys.splice(keys.length - (holder.load - targetLoad)),
    ),
  ].reverse();
  const hasMoved = moving.length > 0;
  free.clear();
  for (const { holder, keys, targetLoad } of shares) {
    for (; holder.load < targetLoad; holder.load++) {
      const key = moving.pop();
      assert(key, 'the shares add up to the partitions');
      keys.push(key);
    }
    holder.load = targetLoad;
  }
  return hasMoved;
}
