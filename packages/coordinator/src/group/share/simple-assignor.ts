// Kafka's `simple` assignor. Every member gets something to read, so with more members than partitions they share.
import assert from 'node:assert/strict';
import { type Subscriber, subscribersByTopic } from '../consumer/assignors/assignor.ts';
import type { Assignment, PartitionKey } from '../epochs/assignment.ts';

type Sharer = Omit<Subscriber, 'instanceId'>;

/** If all members want the same topics, their partitions are one pool. Otherwise each topic is dealt by itself. */
export function assignShares(
  members: readonly Sharer[],
  partitionsByTopic: ReadonlyMap<string, readonly PartitionKey[]>,
): Map<string, Assignment> {
  const byTopic = [...subscribersByTopic(members)].map(([topicId, sharers]) => ({
    sharers,
    keys: partitionsByTopic.get(topicId) ?? [],
  }));
  const pools = byTopic.every(({ sharers }) => sharers.length === members.length)
    ? [{ sharers: members, keys: byTopic.flatMap(({ keys }) => keys) }]
    : byTopic;
  const targets = new Map(members.map(({ id }) => [id, new Set<PartitionKey>()]));
  for (const { sharers, keys } of pools) {
    if (keys.length === 0) continue;
    for (const { id, held } of deal(sharers, keys)) for (const key of held) targets.get(id)?.add(key);
  }
  return targets;
}

/** Each partition gets the same number of members, and no member two partitions more than another. */
function deal(sharers: readonly Sharer[], keys: readonly PartitionKey[]): { id: string; held: Assignment }[] {
  const sharing = Math.ceil(sharers.length / keys.length);
  const quota = Math.floor((sharing * keys.length) / sharers.length);
  let spare = (sharing * keys.length) % sharers.length;
  const vacancies = new Map(keys.map((key) => [key, sharing]));
  const hands = sharers.map(({ id, previous }) => ({ id, previous, held: new Set<PartitionKey>() }));
  const fill = (held: Set<PartitionKey>, choices: Iterable<PartitionKey>, limit: number): void => {
    for (const key of choices) {
      if (held.size >= limit || (held.size === quota && spare === 0)) return;
      const places = vacancies.get(key);
      if (!places || held.has(key)) continue;
      if (held.add(key).size > quota) spare -= 1;
      if (places > 1) vacancies.set(key, places - 1);
      else vacancies.delete(key);
    }
  };
  for (const limit of [quota, quota + 1]) for (const { held, previous } of hands) fill(held, previous, limit);
  for (const limit of [quota, quota + 1]) for (const { held } of hands) fill(held, vacancies.keys(), limit);
  assert.equal(vacancies.size, 0, 'every partition has its members');
  return hands;
}
