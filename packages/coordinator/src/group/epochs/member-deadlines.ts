/** What a member must do in time, in the words that the log uses if it does not. */
const FAILURES = {
  session: 'its session timed out',
  revocation: 'it did not give up its partitions within the rebalance timeout',
  rejoin: 'it did not rejoin within the rebalance timeout',
  sync: 'it did not ask for its assignment within the rebalance timeout',
};
type Duty = keyof typeof FAILURES;

/** If the log refuses a member's removal, it is tried again after this long. */
export const REMOVAL_RETRY_MS = 1000;

/** When members are to be removed. It is never stored: a new coordinator starts every clock afresh. */
export class MemberDeadlines {
  readonly #byMember = new Map<string, Map<Duty, number>>();
  #earliestMs = Infinity;

  /** No deadline is earlier. Keeping it exact would cost each heartbeat a pass over the group. */
  get earliestMs(): number {
    return this.#earliestMs;
  }

  set(memberId: string, duty: Duty, deadlineMs: number): void {
    const deadlines = this.#byMember.get(memberId) ?? new Map<Duty, number>();
    this.#byMember.set(memberId, deadlines.set(duty, deadlineMs));
    this.#earliestMs = Math.min(this.#earliestMs, deadlineMs);
  }

  setIfAbsent(memberId: string, duty: Duty, deadlineMs: number): void {
    if (!this.#byMember.get(memberId)?.has(duty)) this.set(memberId, duty, deadlineMs);
  }

  clear(memberId: string, duty: Duty): void {
    this.#byMember.get(memberId)?.delete(duty);
  }

  keepOnly(members: ReadonlyMap<string, unknown>): void {
    for (const memberId of this.#byMember.keys()) if (!members.has(memberId)) this.#byMember.delete(memberId);
    if (this.#byMember.size === 0) this.#earliestMs = Infinity;
  }

  /** The members that are overdue, each with the reason. */
  takeOverdue(nowMs: number): Map<string, string> {
    const overdue = new Map<string, string>();
    this.#earliestMs = Infinity;
    for (const [memberId, deadlines] of this.#byMember) {
      for (const [duty, deadlineMs] of deadlines) {
        if (deadlineMs <= nowMs) overdue.set(memberId, FAILURES[duty]);
        this.set(memberId, duty, deadlineMs <= nowMs ? nowMs + REMOVAL_RETRY_MS : deadlineMs);
      }
    }
    return overdue;
  }
}
