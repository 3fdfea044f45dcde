import { type PartitionKey, partitionKey } from '../../epochs/assignment.ts';
import { type Assignor, type Subscriber, subscribersByTopic } from './assignor.ts';

/**
 * Cuts each topic into consecutive ranges, the longer ones first. Topics with the same subscribers and as many
 * partitions are cut alike, so one member sees all the records of a key.
 */
export const assignRanges: Assignor = (members, partitionCounts) => {
  const targets = new Map(members.map(({ id }) => [id, new Set<PartitionKey>()]));
  for (const [topicId, subscribers] of subscribersByTopic(members.toSorted(inRangeOrder))) {
    const count = partitionCounts.get(topicId) ?? 0;
    let partition = 0;
    for (const [index, { id }] of subscribers.entries()) {
      const end = partition + Math.ceil((count - partition) / (subscribers.length - index));
      for (; partition < end; partition++) targets.get(id)?.add(partitionKey(topicId, partition));
    }
  }
  return targets;
};

/** Static members come first, by instance id, so that their ranges outlast a restart. */
function inRangeOrder(left: Subscriber, right: Subscriber): number {
  const rank = ({ id, instanceId }: Subscriber): string =>
    instanceId === null ? `1${id}` : `0${instanceId}`;
  return rank(left) < rank(right) ? -1 : 1;
}
