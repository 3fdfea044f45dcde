/** Adds up how long each partition went unserved, from rounds of asking every broker about it. */
export class OutageMeter {
  readonly #offlineMs: Map<number, number>;
  readonly #startedAtMs: number;
  #lastRoundAtMs: number;
  #roundCount = 0;

  constructor(partitions: readonly number[], nowMs: number) {
    this.#offlineMs = new Map(partitions.map((partition) => [partition, 0]));
    this.#startedAtMs = nowMs;
    this.#lastRoundAtMs = nowMs;
  }

  /** A partition that is not among `served` was offline for the whole round. */
  addRound(served: ReadonlySet<number>, nowMs: number): void {
    for (const [partition, offlineMs] of this.#offlineMs) {
      if (!served.has(partition)) this.#offlineMs.set(partition, offlineMs + nowMs - this.#lastRoundAtMs);
    }
    this.#lastRoundAtMs = nowMs;
    this.#roundCount++;
  }

  /** One for each partition, the shortest first. */
  get outagesMs(): number[] {
    return [...this.#offlineMs.values()].sort((a, b) => a - b);
  }

  /** The meter's resolution. */
  get meanRoundMs(): number {
    return (this.#lastRoundAtMs - this.#startedAtMs) / this.#roundCount;
  }
}
