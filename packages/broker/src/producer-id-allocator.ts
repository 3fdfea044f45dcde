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
    while (this.#nextId === this.#endId) {
      this.#refill ??= this.#takeBlock().finally(() => (this.#refill = undefined));
      await this.#refill;
    }
    return this.#nextId++;
  }

  async #takeBlock(): Promise<void> {
    const { firstId, count } = await this.#allocateBlock();
    this.#nextId = firstId;
    this.#endId = firstId + count;
  }
}
