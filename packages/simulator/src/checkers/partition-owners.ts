import { demand } from './violation.ts';

interface Holding {
  partitions: readonly string[];
  /** Until then, no coordinator may have taken the member for dead. */
  safeUntilMs: number;
}

/**
 * Which members of one group are working on which partitions. A member that has lost touch with its coordinator may
 * work on as a zombie, so its partitions count only for as long as its session is sure to last.
 */
export class PartitionOwners {
  readonly #holdings = new Map<string, Holding>();

  /** From now on, the member works on these and no others. */
  hold(member: string, partitions: readonly string[], nowMs: number): void {
    this.#holdingOf(member).partitions = partitions;
    this.#check(member, nowMs);
  }

  renew(member: string, safeUntilMs: number, nowMs: number): void {
    const holding = this.#holdingOf(member);
    holding.safeUntilMs = Math.max(holding.safeUntilMs, safeUntilMs);
    this.#check(member, nowMs);
  }

  ownersOf(partition: string, nowMs: number): string[] {
    return [...this.#holdings]
      .filter(([, { partitions, safeUntilMs }]) => nowMs < safeUntilMs && partitions.includes(partition))
      .map(([member]) => member);
  }

  #check(member: string, nowMs: number): void {
    for (const partition of this.#holdingOf(member).partitions) {
      const owners = this.ownersOf(partition, nowMs);
      demand(owners.length <= 1, () => `${partition} has two owners: ${owners.join(' and ')}`);
    }
  }

  #holdingOf(member: string): Holding {
    const holding = this.#holdings.get(member) ?? { partitions: [], safeUntilMs: -Infinity };
    this.#holdings.set(member, holding);
    return holding;
  }
}
