interface ProducerIdBlock {
  readonly firstId: number;
  readonly count: number;
}

/** Hands out ids from a block that this process alone holds. What is left of it at a restart is never used. */
export class ProducerIdAllocator {
  readonly #allocateBlock: () => Promise<ProducerIdBlock>;
  #nextId = 0;
  #endId = 0;
  #refill: Promise<void> | undefined;

  constructor(allocateBlock: () => Promise<ProducerIdBlock>) {
    this.#allocateBlock = allocateBlock;
  }

  async next(): Promise<number> {
    while (this.#nextId === this.#endId) await this.#refillOnce();
    return this.#nextId++;
  }

  /** Takes a block ahead of need, so that producers can start while ZooKeeper is away. */
  reserve(): void {
    // Whoever needs an id will try again, and hear of the failure.
    if (this.#nextId === this.#endId) this.#refillOnce().catch(() => undefined);
  }

  #refillOnce(): Promise<void> {
    return (this.#refill ??= this.#takeBlock().finally(() => (this.#refill = undefined)));
  }

  async #takeBlock(): Promise<void> {
    const { firstId, count } = await this.#allocateBlock();
    this.#nextId = firstId;
    this.#endId = firstId + count;
  }
}
