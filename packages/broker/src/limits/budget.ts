import type { Clock } from '@odradek/platform';

/** Freeing more than the excess lets many requests pass before the accounts are searched again. */
const SHARE_LEFT_AFTER_DROPS = 0.8;
/** A client in good health makes progress far more often. */
const STALL_MS = 1000;

export interface Holding {
  readonly amount: number;
  /** When the holder last held nothing, or made progress. */
  readonly sinceMs: number;
}

/**
 * Whom to drop to free `excess`. First come those that have stalled on a fair share or more, then the rest,
 * and within each kind those that have held the most for the longest.
 */
export function chooseHoarders<T extends Holding>(
  holdings: readonly T[],
  excess: number,
  nowMs: number,
): T[] {
  const halfMean = holdings.reduce((sum, { amount }) => sum + amount, 0) / holdings.length / 2;
  const ranked = holdings
    .map((holding) => {
      const ageMs = nowMs - holding.sinceMs;
      const isStalled = ageMs >= STALL_MS && holding.amount >= halfMean;
      // A fetch that waits for records is old but tiny, and its age must not count against it for ever.
      return {
        holding,
        isStalled,
        weight: holding.amount * (1 + (isStalled ? ageMs : Math.min(ageMs, STALL_MS))),
      };
    })
    .sort((a, b) => Number(b.isStalled) - Number(a.isStalled) || b.weight - a.weight);
  const chosen: T[] = [];
  let freed = 0;
  for (const { holding } of ranked) {
    if (freed >= excess) break;
    freed += holding.amount;
    chosen.push(holding);
  }
  return chosen;
}

export interface Holder {
  /** Must let go of all that it holds. Its account is closed already. */
  drop(amount: number): void;
  /** For an amount that can fall without notice. */
  measure?(): number;
}

interface Entry {
  readonly holder: Holder;
  amount: number;
  sinceMs: number;
  isOpen: boolean;
}

/** One holder's part of a budget. */
export class Account {
  readonly #budget: Budget;
  readonly #entry: Entry;

  constructor(budget: Budget, entry: Entry) {
    this.#budget = budget;
    this.#entry = entry;
  }

  /** May drop any holder, this one included. */
  set(amount: number): void {
    if (amount !== this.#entry.amount && this.#entry.isOpen) this.#budget.change(this.#entry, amount);
  }

  noteProgress(nowMs: number): void {
    this.#entry.sinceMs = nowMs;
  }

  close(): void {
    this.#budget.remove(this.#entry);
  }
}

/** Memory that connections share. Nobody waits for it: when it runs out, those that hoard it are dropped. */
export class Budget {
  readonly limit: number;
  readonly #clock: Clock;
  readonly #entries = new Set<Entry>();
  #used = 0;

  constructor(clock: Clock, limit: number) {
    this.#clock = clock;
    this.limit = limit;
  }

  get used(): number {
    return this.#used;
  }

  open(holder: Holder): Account {
    const entry = { holder, amount: 0, sinceMs: 0, isOpen: true };
    this.#entries.add(entry);
    return new Account(this, entry);
  }

  change(entry: Entry, amount: number): void {
    if (entry.amount === 0) entry.sinceMs = this.#clock.monotonicMs();
    this.#record(entry, amount);
    if (this.#used > this.limit) this.#dropHoarders();
  }

  remove(entry: Entry): void {
    this.#record(entry, 0);
    entry.isOpen = false;
    this.#entries.delete(entry);
  }

  #record(entry: Entry, amount: number): void {
    this.#used += amount - entry.amount;
    entry.amount = amount;
  }

  #dropHoarders(): void {
    const holdings = [...this.#entries].filter(({ amount }) => amount > 0);
    for (const entry of holdings) this.#record(entry, entry.holder.measure?.() ?? entry.amount);
    const excess = this.#used - this.limit * SHARE_LEFT_AFTER_DROPS;
    for (const entry of chooseHoarders(holdings, excess, this.#clock.monotonicMs())) {
      const { amount } = entry;
      this.remove(entry);
      entry.holder.drop(amount);
    }
  }
}
