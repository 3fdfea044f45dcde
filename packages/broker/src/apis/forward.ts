// Any broker accepts an admin request: it checks what it can, and asks the controller for the rest.
import assert from 'node:assert/strict';
import type { Outcome } from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';

const DEFAULT_TIMEOUT_MS = 30_000;

export const SUCCESS: Outcome = { errorCode: ErrorCode.NONE, errorMessage: null };

export interface Forwarded<Item, Change> {
  readonly item: Item;
  /** Undefined if the item was refused here. */
  readonly change: Change | undefined;
  readonly outcome: Outcome;
}

/** Kafka takes a timeout of 0 or less to mean "do not wait". Waiting is quick here, and the answer is then definite. */
export function controllerTimeoutMs(requestedMs = 0): number {
  return requestedMs > 0 ? requestedMs : DEFAULT_TIMEOUT_MS;
}

/** Rethrows anything but a KafkaError. */
export function outcomeOf(error: unknown): Outcome {
  if (!(error instanceof KafkaError)) throw error;
  return { errorCode: error.code, errorMessage: error.message };
}

/**
 * `prepare` and `charge` throw a KafkaError to refuse one item, which does not keep the others from being sent.
 * `charge` may return a refund, for a change that the controller refuses.
 */
export async function forwardValid<Item, Change>(
  items: readonly Item[],
  prepare: (item: Item) => Change,
  send: (changes: Change[]) => Promise<readonly Outcome[]>,
  charge?: (change: Change) => (() => void) | undefined,
): Promise<Forwarded<Item, Change>[]> {
  const prepared = items.map((item) => {
    try {
      const change = prepare(item);
      return { item, change, refund: charge?.(change), refusal: undefined };
    } catch (error) {
      return { item, change: undefined, refusal: outcomeOf(error) };
    }
  });
  const changes = prepared.flatMap(({ change }) => (change === undefined ? [] : [change]));
  const outcomes =
    changes.length === 0
      ? []
      : await send(changes).catch((error: unknown) => changes.map(() => outcomeOf(error)));
  let nextIndex = 0;
  return prepared.map(({ item, change, refund, refusal }) => {
    const outcome = refusal ?? outcomes[nextIndex++];
    assert(outcome, 'The controller answers for every change');
    if (outcome.errorCode !== ErrorCode.NONE) refund?.();
    return { item, change, outcome };
  });
}

/** One item for each key, and a test for the keys that came more than once. */
export function distinctBy<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
): { distinct: Item[]; isRepeated: (item: Item) => boolean } {
  const byKey = new Map<string, Item>();
  const repeatedKeys = new Set<string>();
  for (const item of items) {
    if (byKey.has(keyOf(item))) repeatedKeys.add(keyOf(item));
    else byKey.set(keyOf(item), item);
  }
  return { distinct: [...byKey.values()], isRepeated: (item) => repeatedKeys.has(keyOf(item)) };
}

/** Regroups per-partition results under their topics, as responses list them. */
export function groupByTopic<Result, Entry>(
  results: readonly Result[],
  topicOf: (result: Result) => string,
  entryOf: (result: Result) => Entry,
): [topic: string, entries: Entry[]][] {
  const groups = new Map<string, Entry[]>();
  for (const result of results) {
    const entries = groups.get(topicOf(result)) ?? [];
    entries.push(entryOf(result));
    groups.set(topicOf(result), entries);
  }
  return [...groups];
}
