import { type Clock, deferred, sleep } from '@odradek/platform';
import { ErrorCode, isRetriable, KafkaError } from '@odradek/protocol';
import { defineMethod, type RpcConnection } from '@odradek/rpc';
import type { PeerLinks } from '../../transaction/peers/peer-links.ts';
import { coordinatorKey } from '../progress.ts';
import type { ShareShard } from './share-shard.ts';
import type { ShareState, StateOperation } from './transitions.ts';

/** How long an operation is retried. It is well within a client's request timeout, and the shortest lock. */
export const PERSIST_TIMEOUT_MS = 8000;
export const PERSIST_RETRY_MS = 20;
const MAX_RETRY_MS = 500;
const MAX_OPERATIONS_PER_REQUEST = 200;

interface StateResult {
  readonly errorCode: number;
  readonly state?: ShareState | undefined;
}

/** Answered with a result for each operation, in order. */
const ChangeShareState = defineMethod<{ operations: readonly StateOperation[] }, readonly StateResult[]>(
  'ChangeShareState',
);

export interface PersisterOptions {
  readonly clock: Clock;
  readonly brokerId: number;
  readonly links: Pick<PeerLinks, 'request'>;
  /** Resolves once __share_group_state exists. Throws KafkaError. */
  readonly ensureTopic: () => Promise<unknown>;
  readonly coordinatorOf: (key: string) => number | undefined;
  readonly shardFor: (key: string) => Promise<ShareShard>;
}

interface Queued {
  readonly operation: StateOperation;
  readonly resolve: (result: StateResult) => void;
}

/** Carries operations to their share coordinators. Those of one turn share a request for each broker. */
export class Persister {
  readonly #options: PersisterOptions;
  readonly #queues = new Map<number, Queued[]>();
  #isClosed = false;

  constructor(options: PersisterOptions) {
    this.#options = options;
  }

  /**
   * Gives the state after the operation, unless that is a write. Throws the coordinator's refusal, or
   * COORDINATOR_NOT_AVAILABLE if none has answered in time: the operation may then still take effect.
   */
  async run(operation: StateOperation): Promise<ShareState | undefined> {
    const { clock, ensureTopic } = this.#options;
    const deadlineMs = clock.monotonicMs() + PERSIST_TIMEOUT_MS;
    if (operation.kind !== 'write') await ensureTopic();
    for (let delayMs = PERSIST_RETRY_MS; !this.#isClosed; delayMs = Math.min(delayMs * 1.5, MAX_RETRY_MS)) {
      const { errorCode, state } = await this.#send(operation);
      if (errorCode === ErrorCode.NONE) return state;
      if (errorCode === ErrorCode.FENCED_LEADER_EPOCH || !isRetriable(errorCode))
        throw new KafkaError(errorCode);
      if (clock.monotonicMs() + delayMs >= deadlineMs) break;
      await sleep(clock, Math.ceil(delayMs));
    }
    throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  }

  serve(connection: RpcConnection): void {
    connection.handle(ChangeShareState, ({ operations }) => this.#answer(operations));
  }

  close(): void {
    this.#isClosed = true;
  }

  async #send(operation: StateOperation): Promise<StateResult> {
    const { brokerId, clock, coordinatorOf } = this.#options;
    const coordinator = coordinatorOf(coordinatorKey(operation.key));
    if (coordinator === undefined) return { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE };
    if (coordinator === brokerId) return this.#apply(operation);
    const { promise, resolve } = deferred<StateResult>();
    const queue = this.#queues.get(coordinator) ?? [];
    if (queue.length === 0) clock.defer(() => this.#flush(coordinator, queue));
    this.#queues.set(coordinator, queue);
    queue.push({ operation, resolve });
    return promise;
  }

  #flush(coordinator: number, queue: Queued[]): void {
    this.#queues.delete(coordinator);
    while (queue.length > 0) void this.#request(coordinator, queue.splice(0, MAX_OPERATIONS_PER_REQUEST));
  }

  async #request(coordinator: number, batch: readonly Queued[]): Promise<void> {
    const request = { operations: batch.map(({ operation }) => operation) };
    const results = await this.#options.links.request(
      coordinator,
      ChangeShareState,
      request,
      PERSIST_TIMEOUT_MS,
    );
    batch.forEach(({ resolve }, index) =>
      resolve(results?.[index] ?? { errorCode: ErrorCode.NETWORK_EXCEPTION }),
    );
  }

  #answer(operations: readonly StateOperation[]): Promise<StateResult[]> {
    return Promise.all(operations.map((operation) => this.#apply(operation)));
  }

  async #apply(operation: StateOperation): Promise<StateResult> {
    try {
      const shard = await this.#options.shardFor(coordinatorKey(operation.key));
      const state = await shard.apply(operation);
      return { errorCode: ErrorCode.NONE, state: operation.kind === 'write' ? undefined : state };
    } catch (error) {
      if (error instanceof KafkaError) return { errorCode: error.code };
      throw error;
    }
  }
}
