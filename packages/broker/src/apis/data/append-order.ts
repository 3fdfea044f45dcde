/** Lets one connection's produce requests wait for their verifications side by side, and still append in order. */
export class AppendOrder {
  /** While some request has yet to append: when the last of them will have. */
  #lastTurn: Promise<unknown> | undefined;

  /** Calls `append` once `ready` is, and once the earlier requests have appended: at once if it can. */
  take<Ready, Result>(
    ready: Ready | Promise<Ready>,
    append: (ready: Ready) => Result | Promise<Result>,
  ): Result | Promise<Result> {
    if (!this.#lastTurn && !(ready instanceof Promise)) return append(ready);
    // The result is wrapped, or the next request would wait until this one is replicated.
    const turn = Promise.all([ready, this.#lastTurn]).then(([value]) => ({ result: append(value) }));
    const leave = (): void => {
      if (this.#lastTurn === done) this.#lastTurn = undefined;
    };
    const done = turn.then(leave, leave);
    this.#lastTurn = done;
    return turn.then(({ result }) => result);
  }
}
