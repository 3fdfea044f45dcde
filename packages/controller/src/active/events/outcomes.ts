import { isStateUnreadable, type Outcome, type TopicPartition } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import type { TopicAndState } from '../../decisions/leader-balance.ts';
import { type Refusal, refuse } from '../../decisions/partition.ts';
import type { ControllerContext } from '../controller-context.ts';

export const SUCCESS: Outcome = { errorCode: ErrorCode.NONE, errorMessage: null };

export function unknownTopic(name: string): Refusal {
  return refuse(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, `The topic '${name}' does not exist.`);
}

export function unreadableTopic(name: string): Refusal {
  const message = `A znode of the topic '${name}' is missing or unreadable: the controller's log names it.`;
  return refuse(ErrorCode.LEADER_NOT_AVAILABLE, message);
}

export function findPartition(
  { image }: ControllerContext,
  { topic: name, partition }: TopicPartition,
): TopicAndState | Refusal {
  const topic = image.topic(name);
  if (!topic) return unknownTopic(name);
  const state = topic.partitions[partition];
  if (state && isStateUnreadable(state)) return unreadableTopic(name);
  if (state) return { topic, state };
  return refuse(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, `The topic '${name}' has no partition ${partition}.`);
}

/** Handles the items of a request in order, pausing whenever decisions run ahead of ZooKeeper. */
export async function handleEach<Item, Result>(
  { store }: ControllerContext,
  items: Iterable<Item>,
  handle: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(await handle(item));
    if (store.isAhead) await store.catchUp();
  }
  return results;
}
