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

interface Tenure<S> {
  readonly log: InternalLog;
  readonly shard: S;
  state: 'loading' | 'active' | 'failed';
  loading?: Promise<void>;
  retryTimer?: Timer;
}

/** Makes the leader of each partition of an internal topic the coordinator of the keys that hash to it. */
export class CoordinatorRuntime<S extends Shard> {
  readonly #options: RuntimeOptions<S>;
  readonly #tenures = new Map<number, Tenure<S>>();

  constructor(options: RuntimeOptions<S>) {
    this.#options = options;
  }

  /** A new epoch of an unbroken leadership keeps its shard: nobody else has written to the log. */
  elect(partition: number): void {
    const state = this.#tenures.get(partition)?.state;
    if (state === 'loading' || state === 'active') return;
    this.resign(partition);
    const log = new InternalLog(this.#options, partition);
    const tenure: Tenure<S> = { log, shard: this.#options.createShard(log), state: 'loading' };
    this.#tenures.set(partition, tenure);
    tenure.loading = this.#load(tenure);
  }

  resign(partition: number): void {
    const tenure = this.#tenures.get(partition);
    this.#tenures.delete(partition);
    tenure?.retryTimer?.cancel();
    tenure?.log.close();
    tenure?.shard.close();
  }

  async shard(partition: number): Promise<S> {
    await this.#awaitLoad(this.#tenures.get(partition));
    const tenure = this.#tenures.get(partition);
    if (!tenure) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    return requireActive(tenure);
  }

  /** Fails rather than leave out a shard that is not ready. */
  async allShards(): Promise<S[]> {
    await Promise.all(Array.from(this.#tenures.values(), (tenure) => this.#awaitLoad(tenure)));
    return Array.from(this.#tenures.values(), (tenure) => requireActive(tenure));
  }

  onMarkerAppended(partition: number, marker: TransactionMarker): void {
    this.#tenures.get(partition)?.log.onMarkerAppended(marker);
  }

  activeShards(): S[] {
    return [...this.#tenures.values()].filter(({ state }) => state === 'active').map(({ shard }) => shard);
  }

  describe(): { partition: number; state: string }[] {
    return Array.from(this.#tenures, ([partition, { state }]) => ({ partition, state }));
  }

  close(): void {
    for (const partition of this.#tenures.keys()) this.resign(partition);
  }

  async #awaitLoad(tenure: Tenure<S> | undefined): Promise<void> {
    if (tenure?.state !== 'loading' || !tenure.loading) return;
    try {
      await withTimeout(this.#options.clock, LOAD_WAIT_MS, 'The load', tenure.loading);
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
    }
  }

  async #load(tenure: Tenure<S>): Promise<void> {
    const { clock, logger, topic } = this.#options;
    const { log, shard } = tenure;
    const name = `${topic}-${log.partition}`;
    const isCurrent = (): boolean => this.#tenures.get(log.partition) === tenure;
    const startMs = clock.monotonicMs();
    try {
      // The election is announced in the middle of a metadata update: let that finish first.
      await Promise.resolve();
      const recordCount = await log.load(shard);
      if (!isCurrent()) return;
      tenure.state = 'active';
      shard.activate();
      const elapsedMs = Math.round(clock.monotonicMs() - startMs);
      if (recordCount > 0) logger.info(`Loaded ${recordCount} records of ${name} in ${elapsedMs} ms`);
    } catch (err) {
      tenure.state = 'failed';
      if (!isCurrent()) return;
      logger.error({ err }, `Cannot load ${name}: it has no coordinator until a later attempt succeeds`);
      tenure.retryTimer = clock.schedule(LOAD_RETRY_MS, () => this.elect(log.partition));
    }
  }
}

function requireActive<S>({ state, shard }: Tenure<S>): S {
  if (state === 'loading') throw new KafkaError(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  if (state === 'failed') throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  return shard;
}
