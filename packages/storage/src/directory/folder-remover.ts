import { join } from 'node:path';
import type { Clock, Timer } from '@odradek/platform';
import { MAX_TIMER_MS } from '../config.ts';
import { retiredFolderName } from './folder-names.ts';
import type { FolderParent } from './log-folder.ts';

/** Renames the folders of logs that are no longer wanted, and removes them after a delay, one at a time. */
export class FolderRemover {
  readonly #parent: FolderParent;
  readonly #clock: Clock;
  readonly #onError: (error: unknown) => void;
  readonly #timers = new Set<Timer>();
  #removals: Promise<void> = Promise.resolve();
  #serial = 0;
  #isClosed = false;

  constructor(parent: FolderParent, clock: Clock, onError: (error: unknown) => void) {
    this.#parent = parent;
    this.#clock = clock;
    this.#onError = onError;
  }

  /** No file in the folder may be open. Returns its new name. */
  retire(name: string, kind: 'delete' | 'stray', delayMs: number): string {
    const { disk, path, takenNames } = this.#parent;
    let retiredName: string;
    do retiredName = retiredFolderName(name, kind, this.#clock.nowMs(), this.#serial++);
    while (disk.status(join(path, retiredName)));
    disk.rename(join(path, name), join(path, retiredName));
    takenNames.delete(name.toLowerCase());
    this.removeAfter(retiredName, delayMs);
    return retiredName;
  }

  removeAfter(name: string, delayMs: number): void {
    if (this.#isClosed) return;
    const stepMs = Math.max(Math.min(delayMs, MAX_TIMER_MS), 0);
    const timer = this.#clock.schedule(stepMs, () => {
      this.#timers.delete(timer);
      if (delayMs > stepMs) this.removeAfter(name, delayMs - stepMs);
      else this.#removals = this.#removals.then(() => this.#remove(name)).catch(this.#onError);
    });
    this.#timers.add(timer);
  }

  /** What is left is found again at the next start. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const timer of this.#timers) timer.cancel();
    await this.#removals;
  }

  async #remove(name: string): Promise<void> {
    const { disk, path } = this.#parent;
    if (this.#isClosed) return;
    // Were the renaming lost, a half-removed folder would come back as a log.
    await disk.syncDirectory(path);
    await disk.removeTree(join(path, name));
  }
}
