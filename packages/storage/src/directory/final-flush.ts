import { deferred, DiskError, nextTurn } from '@odradek/platform';
import type { SyncStep } from '../log/log-durability.ts';
import { ignoreClosure } from '../log/log-tasks.ts';
import type { LogDirectory } from './log-directory.ts';

/** Syncs that are under way together share the file system's journal commits. Each holds a file open. */
const LOGS_PER_WAVE = 128;

function* wavesOf<T>(items: readonly T[]): Generator<T[]> {
  for (let from = 0; from < items.length; from += LOGS_PER_WAVE)
    yield items.slice(from, from + LOGS_PER_WAVE);
}

/**
 * Flushes a directory's logs for a stop. A flush takes about six syncs, so many logs share syncs of the whole file
 * system instead. A few do not, since such a sync also waits for all that other programs have written.
 */
export async function flushForStop(directory: LogDirectory): Promise<void> {
  const { clock, settings } = directory.context;
  const logs = [...directory.logs].filter((log) => !log.isAllWritten() || !log.durability.isFlushed);
  await Promise.all(logs.map((log) => log.writer.drain().catch(ignoreClosure)));
  const allBegun = deferred();
  const shared =
    logs.length >= settings.minLogsToSyncFileSystem
      ? new SharedSyncs(directory, allBegun.promise)
      : undefined;
  const flushes: Promise<void>[] = [];
  for (const wave of wavesOf(logs)) {
    if (flushes.length > 0) await nextTurn(clock);
    flushes.push(...wave.map((log) => log.durability.flush(shared?.step).catch(ignoreClosure)));
  }
  allBegun.resolve();
  await Promise.all(flushes);
}

interface Waiter {
  readonly syncAlone: () => Promise<unknown>;
  readonly confirm: (() => Promise<unknown>) | undefined;
  /** The first of the two that has failed. */
  failure?: Promise<unknown>;
}

/** Takes flushes through their steps in rounds, each with one sync of the file system. */
class SharedSyncs {
  readonly #directory: LogDirectory;
  #waiters: Waiter[] = [];
  #lastRound: Promise<unknown>;
  /** For good: a later sync would not report the same lost write again. */
  #hasFailed = false;

  /** The disk takes the batches while the flushes write their other files. */
  constructor(directory: LogDirectory, allBegun: Promise<void>) {
    this.#directory = directory;
    this.#lastRound = Promise.all([this.#syncFileSystem(), allBegun]);
  }

  /** A round that has begun may have missed the caller's writes, so it waits for the next. */
  readonly step: SyncStep = (syncAlone, confirm) => {
    const waiter: Waiter = { syncAlone, confirm };
    if (this.#waiters.push(waiter) === 1) this.#lastRound = this.#lastRound.then(() => this.#runRound());
    return this.#lastRound.then(() => waiter.failure);
  };

  async #runRound(): Promise<void> {
    const waiters = this.#waiters;
    this.#waiters = [];
    if (!this.#hasFailed) await Promise.all([this.#syncFileSystem(), callEach(waiters, 'confirm')]);
    if (this.#hasFailed) await callEach(waiters, 'syncAlone');
  }

  /** The fault may lie in another program's file, so it takes nothing offline. */
  async #syncFileSystem(): Promise<void> {
    const { disk, path, context } = this.#directory;
    try {
      await disk.syncFileSystem(path);
    } catch (error) {
      if (!(error instanceof DiskError)) throw error;
      this.#hasFailed = true;
      context.logger.info(`Syncing the files of ${path} one by one. ${error.message}`);
    }
  }
}

async function callEach(waiters: readonly Waiter[], method: 'confirm' | 'syncAlone'): Promise<void> {
  const call = async (waiter: Waiter): Promise<void> => {
    const work = waiter[method]?.();
    await work?.catch(() => {
      waiter.failure ??= work;
    });
  };
  for (const wave of wavesOf(waiters)) await Promise.all(wave.map(call));
}
