import type net from 'node:net';

/** Bounds, in number and in time, the accepted streams that nobody has been told of yet. */
export class Handshakes {
  readonly #maxCount: number;
  readonly #timeoutMs: number;
  /** Oldest first, each with what gives it up. */
  readonly #drops = new Set<() => void>();

  constructor(maxCount: number, timeoutMs: number) {
    this.#maxCount = maxCount;
    this.#timeoutMs = timeoutMs;
  }

  /** Returns what to call when the handshake is over. */
  begin(stream: net.Socket): () => void {
    // The oldest makes room, so that silent peers cannot shut out one that is quick.
    if (this.#drops.size >= this.#maxCount) this.#drops.values().next().value?.();
    const finish = (): void => {
      clearTimeout(deadline);
      this.#drops.delete(drop);
    };
    const drop = (): void => {
      finish();
      stream.destroy();
    };
    const deadline = setTimeout(drop, this.#timeoutMs).unref();
    this.#drops.add(drop);
    stream.once('close', finish);
    return finish;
  }
}
