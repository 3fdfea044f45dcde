import type { Timer } from '@odradek/platform';
import type { Scheduler } from './scheduler.ts';

/** A thread's event loop. Nothing reaches a dead one, and what reaches a paused one waits. */
export class Actor {
  readonly name: string;
  readonly host: string;
  readonly #scheduler: Scheduler;
  readonly #deathListeners = new Set<(isSilent: boolean) => void>();
  readonly #backlog: (() => void)[] = [];
  #isPaused = false;
  #isAlive = true;

  constructor(scheduler: Scheduler, host: string, name: string) {
    this.#scheduler = scheduler;
    this.host = host;
    this.name = name;
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  after(delayMs: number, action: () => void): Timer {
    let isCancelled = false;
    const run = (): void => {
      if (!isCancelled) action();
    };
    const event = this.#scheduler.after(delayMs, () => this.deliver(run));
    return {
      cancel() {
        isCancelled = true;
        event.cancel();
      },
    };
  }

  /** Runs `action` now if it can. Only an event of the scheduler may call this. */
  deliver(action: () => void): void {
    if (!this.#isAlive) return;
    if (this.#isPaused || this.#backlog.length > 0) this.#backlog.push(action);
    else action();
  }

  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    this.#scheduler.after(0, () => this.#catchUp());
  }

  /** After a silent death, such as a loss of power, no kernel is left to close the sockets. */
  kill({ isSilent = false } = {}): void {
    this.#isAlive = false;
    this.#backlog.length = 0;
    for (const listener of this.#deathListeners) listener(isSilent);
    this.#deathListeners.clear();
  }

  /** Returns a function that unsubscribes. */
  onDeath(listener: (isSilent: boolean) => void): () => void {
    this.#deathListeners.add(listener);
    return () => this.#deathListeners.delete(listener);
  }

  #catchUp(): void {
    if (this.#isPaused) return;
    this.#backlog.shift()?.();
    if (this.#backlog.length > 0) this.#scheduler.after(0, () => this.#catchUp());
  }
}
