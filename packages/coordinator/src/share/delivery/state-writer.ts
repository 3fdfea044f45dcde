import { type Clock, deferred } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';

export interface StateWriterOptions {
  readonly clock: Clock;
  /** Stores the present state. Throws KafkaError: COORDINATOR_NOT_AVAILABLE if that may yet succeed. */
  readonly write: () => Promise<unknown>;
  /** With the time at which the write began. */
  readonly onStored: (sentAtMs: number) => void;
  readonly onRefused: (error: KafkaError) => void;
}

/** Keeps one write of a share partition's state under way. All that changes meanwhile goes into the next. */
export class StateWriter {
  readonly #options: StateWriterOptions;
  #next: ReturnType<typeof deferred<number>> | undefined;
  #isWriting = false;
  #closeCode: number | undefined;

  constructor(options: StateWriterOptions) {
    this.#options = options;
  }

  get isIdle(): boolean {
    return !this.#isWriting;
  }

  /** Resolves with NONE once the state as it is now is stored. After any other code it may be stored all the same. */
  store(): Promise<number> {
    if (this.#closeCode !== undefined) return Promise.resolve(this.#closeCode);
    this.#next ??= deferred<number>();
    if (!this.#isWriting) this.#goOn();
    return this.#next.promise;
  }

  close(errorCode: number): void {
    this.#closeCode = errorCode;
    this.#next?.resolve(errorCode);
    this.#next = undefined;
  }

  async #write(): Promise<void> {
    const { clock, write, onStored, onRefused } = this.#options;
    const current = this.#next;
    if (!current) return;
    this.#next = undefined;
    const sentAtMs = clock.monotonicMs();
    try {
      await write();
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      if (error.code === ErrorCode.COORDINATOR_NOT_AVAILABLE) void this.store();
      else onRefused(error);
      current.resolve(this.#closeCode ?? error.code);
      this.#goOn();
      return;
    }
    // After a close, a successor in the same leader epoch may have read the state before this write arrived.
    current.resolve(this.#closeCode ?? ErrorCode.NONE);
    this.#goOn();
    onStored(sentAtMs);
  }

  /** The write waits for the caller to finish its step. */
  #goOn(): void {
    this.#isWriting = this.#next !== undefined;
    if (this.#isWriting) queueMicrotask(() => void this.#write());
  }
}
