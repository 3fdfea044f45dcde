/**
 * A follower tells the ensemble's leader of the sessions that it has heard from twice a tick, and a session
 * lasts at least two ticks.
 */
const REPORTS_PER_TIMEOUT = 4;
/** More would only sharpen a lease that is already fresh. */
const MAX_UNCONFIRMED = 16;

/** A sign of life that the leader has heard of before any write that is sent from `reportedByMs` on. */
interface Sign {
  readonly sentAtMs: number;
  readonly reportedByMs: number;
}

/**
 * Works out until when ZooKeeper cannot have expired a session.
 *
 * Only the ensemble's leader renews sessions. A follower that is cut off from it still answers reads, and a
 * deposed leader still answers `sync` and resumes sessions, so no such answer proves anything. A write does,
 * since it has passed through the quorum. It vouches not for itself, which the follower may never get to
 * report, but for what came early enough on its connection to have been reported ahead of it.
 */
export class SessionLease {
  endsAtMs = -Infinity;
  #timeoutMs = 0;
  /** Oldest first. */
  #unconfirmed: Sign[] = [];

  /** The leader itself opens and resumes sessions. To open one is a write. */
  onConnected(dialledAtMs: number, timeoutMs: number, isNewSession: boolean): void {
    this.#timeoutMs = timeoutMs;
    this.#unconfirmed = [{ sentAtMs: dialledAtMs, reportedByMs: dialledAtMs }];
    if (isNewSession) this.endsAtMs = dialledAtMs + timeoutMs;
  }

  onAnswered(kind: 'read' | 'write', sentAtMs: number, answeredAtMs: number): void {
    if (kind === 'write') this.#confirm(sentAtMs);
    const reportIntervalMs = this.#timeoutMs / REPORTS_PER_TIMEOUT;
    const lastSentAtMs = this.#unconfirmed.at(-1)?.sentAtMs ?? -Infinity;
    // A burst of requests counts once.
    if (sentAtMs - lastSentAtMs < reportIntervalMs / REPORTS_PER_TIMEOUT) return;
    this.#unconfirmed.push({ sentAtMs, reportedByMs: answeredAtMs + reportIntervalMs });
    if (this.#unconfirmed.length > MAX_UNCONFIRMED) this.#unconfirmed.shift();
  }

  #confirm(writtenAtMs: number): void {
    const sign = this.#unconfirmed.findLast(({ reportedByMs }) => reportedByMs <= writtenAtMs);
    if (sign) this.endsAtMs = Math.max(this.endsAtMs, sign.sentAtMs + this.#timeoutMs);
  }
}
