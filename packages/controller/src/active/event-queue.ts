import { deferred, toError } from '@odradek/platform';
import { RpcError } from '@odradek/rpc';

const MAX_QUEUED_REQUESTS = 2000;

type Handler<Context, Result = void> = (context: Context) => Result | Promise<Result>;

interface QueuedRequest<Context> {
  readonly handle: Handler<Context, unknown>;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: Error) => void;
}

/**
 * The one queue through which the controller does everything, so that its decisions never interleave.
 * Whatever arrives while a batch is being stored forms the next batch, and shares its multis.
 */
export class EventQueue<Context> {
  readonly #signals = new Set<Handler<Context>>();
  #requests: QueuedRequest<Context>[] = [];
  #arrival = deferred();
  #closeReason: Error | undefined;

  get size(): number {
    return this.#signals.size + this.#requests.length;
  }

  /** For "look again" events. They go first, and one that is queued already is not queued twice. */
  signal(handle: Handler<Context>): void {
    this.#signals.add(handle);
    this.#arrival.resolve();
  }

  /** Resolves with the handler's result once its batch is stored. */
  submit<Result>(handle: Handler<Context, Result>): Promise<Result> {
    if (this.#closeReason) return Promise.reject(this.#closeReason);
    if (this.#requests.length >= MAX_QUEUED_REQUESTS) {
      return Promise.reject(new RpcError('overloaded', "The controller's queue is full"));
    }
    return new Promise((resolve, reject) => {
      this.#requests.push({ handle, resolve: resolve as (result: unknown) => void, reject });
      this.#arrival.resolve();
    });
  }

  /** Handles batches until it is closed, or a handler or `store` throws. */
  async run(context: Context, store: () => Promise<void>): Promise<void> {
    while (!this.#closeReason) {
      if (this.size > 0) await this.#runBatch(context, store);
      else await (this.#arrival = deferred()).promise;
    }
  }

  /** Refuses what is queued and what comes later. The batch under way runs to its end. */
  close(reason: Error): void {
    this.#closeReason = reason;
    for (const { reject } of this.#requests.splice(0)) reject(reason);
    this.#arrival.resolve();
  }

  async #runBatch(context: Context, store: () => Promise<void>): Promise<void> {
    const requests = this.#requests;
    this.#requests = [];
    try {
      for (const handle of [...this.#signals]) {
        this.#signals.delete(handle);
        await handle(context);
      }
      const results: unknown[] = [];
      for (const { handle } of requests) results.push(await handle(context));
      await store();
      requests.forEach(({ resolve }, index) => resolve(results[index]));
    } catch (error) {
      for (const { reject } of requests) reject(new RpcError('remote', toError(error).message));
      throw error;
    }
  }
}
