import { type Logger, TimeoutError, type Timer, withTimeout } from '@odradek/platform';
import { ErrorCode, KafkaError, type TransactionMarker } from '@odradek/protocol';
import { InternalLog, type InternalLogOptions, type Replayer } from './internal-log.ts';

/** A request waits this long for a load, since an error would send its client into a back-off. */
export const LOAD_WAIT_MS = 2000;
/** A load may fail for a passing reason, such as a lack of file descriptors, and no election need follow. */
export const LOAD_RETRY_MS = 5000;

/** The state that one partition of an internal topic holds. */
export interface Shard extends Replayer {
  /** The log has been loaded, and requests follow. */
  activate(): void;
  /** Leadership has gone: stop timers, and send waiting clients elsewhere. */
  close(): void;
}

export interface RuntimeOptions<S extends Shard> extends InternalLogOptions {
  readonly logger: Logger;
  readonly createShard: (log: InternalLog) => S;
}

interface CoordinatorContext<S> {
  readonly log: InternalLog;
  readonly shard: S;
  state: 'loading' | 'active' | 'failed';
  loading?: Promise<void>;
  retryTimer?: Timer;
}

/** Makes the leader of each partition of an internal topic the coordinator of the keys that hash to it. */
export class CoordinatorRuntime<S extends Shard> {
  readonly #options: RuntimeOptions<S>;
  readonly #contexts = new Map<number, CoordinatorContext<S>>();

  constructor(options: RuntimeOptions<S>) {
    this.#options = options;
  }

  /** A new epoch of an unbroken leadership keeps its shard: nobody else has written to the log. */
  elect(partition: number): void {
    const state = this.#contexts.get(partition)?.state;
    if (state === 'loading' || state === 'active') return;
    this.resign(partition);
    const log = new InternalLog(this.#options, partition);
    const context: CoordinatorContext<S> = { log, shard: this.#options.createShard(log), state: 'loading' };
    this.#contexts.set(partition, context);
    context.loading = this.#load(context);
  }

  resign(partition: number): void {
    const context = this.#contexts.get(partition);
    this.#contexts.delete(partition);
    context?.retryTimer?.cancel();
    context?.log.close();
    context?.shard.close();
  }

  async shard(partition: number): Promise<S> {
    await this.#awaitLoad(this.#contexts.get(partition));
    const context = this.#contexts.get(partition);
    if (!context) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    return requireActive(context);
  }

  /** Fails rather than leave out a shard that is not ready. */
  async allShards(): Promise<S[]> {
    await Promise.all(Array.from(this.#contexts.values(), (context) => this.#awaitLoad(context)));
    return Array.from(this.#contexts.values(), (context) => requireActive(context));
  }

  onMarkerAppended(partition: number, marker: TransactionMarker): void {
    this.#contexts.get(partition)?.log.onMarkerAppended(marker);
  }

  activeShards(): S[] {
    return [...this.#contexts.values()].filter(({ state }) => state === 'active').map(({ shard }) => shard);
  }

  describe(): { partition: number; state: string }[] {
    return Array.from(this.#contexts, ([partition, { state }]) => ({ partition, state }));
  }

  close(): void {
    for (const partition of this.#contexts.keys()) this.resign(partition);
  }

  async #awaitLoad(context: CoordinatorContext<S> | undefined): Promise<void> {
    if (context?.state !== 'loading' || !context.loading) return;
    try {
      await withTimeout(this.#options.clock, LOAD_WAIT_MS, 'The load', context.loading);
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
    }
  }

  async #load(context: CoordinatorContext<S>): Promise<void> {
    const { clock, logger, topic } = this.#options;
    const { log, shard } = context;
    const name = `${topic}-${log.partition}`;
    const isCurrent = (): boolean => this.#contexts.get(log.partition) === context;
    const startMs = clock.monotonicMs();
    try {
      // The election is announced in the middle of a metadata update: let that finish first.
      await Promise.resolve();
      const recordCount = await log.load(shard);
      if (!isCurrent()) return;
      context.state = 'active';
      shard.activate();
      const elapsedMs = Math.round(clock.monotonicMs() - startMs);
      if (recordCount > 0) logger.info(`Loaded ${recordCount} records of ${name} in ${elapsedMs} ms`);
    } catch (err) {
      context.state = 'failed';
      if (!isCurrent()) return;
      logger.error({ err }, `Cannot load ${name}: it has no coordinator until a later attempt succeeds`);
      context.retryTimer = clock.schedule(LOAD_RETRY_MS, () => this.elect(log.partition));
    }
  }
}

function requireActive<S>({ state, shard }: CoordinatorContext<S>): S {
  if (state === 'loading') throw new KafkaError(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  if (state === 'failed') throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  return shard;
}
