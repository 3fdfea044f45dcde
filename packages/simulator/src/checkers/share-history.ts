import type { SeenRecord } from './record-history.ts';
import { demand } from './violation.ts';

type Verdict = 'accepted' | 'rejected';

interface Fate {
  value?: string;
  /** Each verdict that the broker did not refuse. It may have taken effect. */
  readonly verdicts: Set<Verdict>;
  /** When a member first learned that its verdict had. */
  settled?: { readonly verdict: Verdict; readonly atMs: number };
  hasDeadLetter?: true;
}

/** What the members of a share group were given of one partition, and what they were told of their verdicts. */
export class ShareHistory {
  readonly name: string;
  readonly #deliveryCountLimit: number;
  readonly #fates = new Map<number, Fate>();

  constructor(name: string, deliveryCountLimit: number) {
    this.name = name;
    this.#deliveryCountLimit = deliveryCountLimit;
  }

  observeDelivery({ offset, value }: SeenRecord, deliveryCount: number, askedAtMs: number): void {
    const fate = this.#fateOf(offset);
    const { settled } = fate;
    demand(
      !settled || settled.atMs > askedAtMs,
      () => `${this.name}: offset ${offset} was ${settled?.verdict ?? ''}, and is delivered again`,
    );
    demand(
      deliveryCount >= 1 && deliveryCount <= this.#deliveryCountLimit,
      () => `${this.name}: offset ${offset} has the delivery count ${deliveryCount}`,
    );
    demand(
      (fate.value ??= value) === value,
      () => `${this.name}: offset ${offset} was delivered as ${fate.value ?? ''}, and then as ${value}`,
    );
  }

  /** `confirmedAtMs` is undefined if the member could not learn the outcome. */
  observeVerdict(offset: number, verdict: Verdict, confirmedAtMs: number | undefined): void {
    const fate = this.#fateOf(offset);
    fate.verdicts.add(verdict);
    if (confirmedAtMs !== undefined) fate.settled ??= { verdict, atMs: confirmedAtMs };
  }

  observeDeadLetter(offset: number, deliveryCount: number): void {
    const fate = this.#fateOf(offset);
    demand(
      fate.verdicts.has('rejected') || deliveryCount === this.#deliveryCountLimit,
      () =>
        `${this.name}: offset ${offset} has a dead letter after ${deliveryCount} deliveries and no rejection`,
    );
    fate.hasDeadLetter = true;
  }

  /** Takes the committed records, once the group has no lag. */
  observeFinalLog(records: readonly SeenRecord[], isCompacted: boolean): void {
    // Another replica may have compacted a record away that this one still has.
    const due = isCompacted ? new Map(records.map((record) => [record.key, record])).values() : records;
    for (const { offset } of due) {
      const { verdicts, hasDeadLetter } = this.#fateOf(offset);
      demand(
        verdicts.has('accepted') || hasDeadLetter,
        () =>
          `${this.name}: the share group has lost offset ${offset}: it has no acceptance and no dead letter`,
      );
    }
    const values = new Map(records.map(({ offset, value }) => [offset, value]));
    for (const [offset, { value }] of this.#fates) {
      demand(
        value === undefined || (values.get(offset) ?? (isCompacted ? value : undefined)) === value,
        () =>
          `${this.name}: the share group got ${value ?? ''} at offset ${offset}, which is not committed there`,
      );
    }
  }

  #fateOf(offset: number): Fate {
    const fate = this.#fates.get(offset) ?? { verdicts: new Set() };
    this.#fates.set(offset, fate);
    return fate;
  }
}
