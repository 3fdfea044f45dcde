import { type Clock, sleep } from '@odradek/platform';

const RESERVE_RETRY_MS = 250;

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
  async reserve(clock: Clock, isWanted: () => boolean): Promise<void> {
    while (this.#nextId === this.#endId && isWanted()) {
      await this.#refillOnce().catch(() => sleep(clock, RESERVE_RETRY_MS));
    }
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
