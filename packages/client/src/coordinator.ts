import {
  type Api,
  CoordinatorType,
  ErrorCode,
  FindCoordinatorApi,
  isRetriable,
  type RequestInput,
  type ResponseOf,
} from '@odradek/protocol';
import { type Outcome, throwIfError } from './errors.ts';
import type { KafkaClient } from './kafka-client.ts';

const KEY_TYPES = { Group: CoordinatorType.GROUP, Transaction: CoordinatorType.TRANSACTION };
const MAX_KEYS_PER_SEARCH = 1000;

/**
 * Searches for many at once, and gives their brokers by key. One that is not found, or all on a broker that takes one
 * key at a time, are left to their own `Coordinator`.
 */
export async function findCoordinators(
  client: KafkaClient,
  kind: keyof typeof KEY_TYPES,
  keys: readonly string[],
): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (let start = 0; start < keys.length; start += MAX_KEYS_PER_SEARCH) {
    const coordinatorKeys = keys.slice(start, start + MAX_KEYS_PER_SEARCH);
    const request = { keyType: KEY_TYPES[kind], key: keys[start], coordinatorKeys };
    const { coordinators } = await client.retry(() => client.sendToAny(FindCoordinatorApi, request));
    for (const { key, nodeId, errorCode } of coordinators)
      if (errorCode === ErrorCode.NONE) found.set(key, nodeId);
  }
  return found;
}

/** The coordinator of one group or transactional id: finds it, and follows it when it moves. */
export class Coordinator {
  readonly #client: KafkaClient;
  readonly #keyType: number;
  readonly #key: string;
  readonly #subject: string;
  #brokerId: number | undefined;

  /** `brokerId` saves the first search, if the caller has made it. */
  constructor(client: KafkaClient, kind: keyof typeof KEY_TYPES, key: string, brokerId?: number) {
    this.#brokerId = brokerId;
    this.#client = client;
    this.#keyType = KEY_TYPES[kind];
    this.#key = key;
    this.#subject = `${kind} ${key}`;
  }

  /** Where the next request goes, if that is known. */
  get brokerId(): number | undefined {
    return this.#brokerId;
  }

  /** Returns the part of the answer that `pick` chooses, retrying while that part has an error that may pass. */
  ask<A extends Api, Picked extends Outcome>(
    api: A,
    body: RequestInput<A>,
    pick: (response: ResponseOf<A>) => Picked | undefined,
    timeoutMs?: number,
  ): Promise<Picked> {
    return this.#client.retry(async () => {
      try {
        const connection = await this.#client.connectionTo((this.#brokerId ??= await this.#find()));
        const picked = pick(await connection.send(api, body, undefined, timeoutMs));
        if (!picked || isRetriable(picked.errorCode)) this.check(picked);
        return picked;
      } catch (error) {
        this.#brokerId = undefined;
        throw error;
      }
    });
  }

  /** The id of its broker, looked up anew. */
  locate(): Promise<number> {
    return this.#client.retry(() => this.#find());
  }

  check<T extends Outcome>(outcome: T | undefined): asserts outcome is T {
    throwIfError(outcome, this.#subject);
  }

  async #find(): Promise<number> {
    const response = await this.#client.sendToAny(FindCoordinatorApi, {
      keyType: this.#keyType,
      key: this.#key,
      coordinatorKeys: [this.#key],
    });
    const coordinator = response.coordinators[0] ?? response;
    this.check(coordinator);
    return coordinator.nodeId;
  }
}
