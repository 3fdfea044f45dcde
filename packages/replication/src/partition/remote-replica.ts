import assert from 'node:assert/strict';
import { NO_BROKER_EPOCH, type ReplicationContext } from '../context.ts';
import type { SlotPosition } from '../peer-messages.ts';
import { caughtUpTimeAfterFetch, type FollowerView, UNKNOWN_OFFSET } from './isr-decisions.ts';

export interface FollowerConnection {
  readonly brokerId: number;
  readonly brokerEpoch: number;
  /** Each fetch counts for every partition of the session, named in it or not. */
  readonly fetchedAtMs: number;
}

/** The slot, in a follower's session, through which it fetches the partition. */
export interface FollowerLink {
  readonly session: FollowerConnection;
  /** False once the follower has dropped the partition or hung up. */
  readonly isServed: boolean;
}

/** What a leader knows of one follower, in one leader epoch. */
export class RemoteReplica implements FollowerView {
  readonly brokerId: number;
  endOffset = UNKNOWN_OFFSET;
  logStartOffset = UNKNOWN_OFFSET;
  caughtUpAtMs = -Infinity;
  fetchedAtMs = -Infinity;
  leaderEndOffsetAtFetch = Infinity;
  readonly #context: ReplicationContext;
  #link: FollowerLink | undefined;
  #slot = -1;

  constructor(context: ReplicationContext, brokerId: number) {
    this.#context = context;
    this.brokerId = brokerId;
  }

  get brokerEpoch(): number {
    return this.#link?.session.brokerEpoch ?? NO_BROKER_EPOCH;
  }

  /** What an earlier registration of the broker fetched says nothing about its disk today (KIP-903). */
  isEligible(nowMs: number): boolean {
    const { metadataCache, settings } = this.#context;
    const broker = metadataCache.broker(this.brokerId);
    const link = this.#link;
    if (!link?.isServed || broker?.epoch !== link.session.brokerEpoch || broker.isShuttingDown) return false;
    return nowMs - link.session.fetchedAtMs <= settings.replicaLagTimeMaxMs;
  }

  /** A position that was overtaken by one from a later session is ignored. */
  recordFetch(link: FollowerLink, position: SlotPosition, leaderEndOffset: number): void {
    const { slot, fetchOffset, logStartOffset } = position;
    assert(fetchOffset <= leaderEndOffset, 'A follower acknowledges only what its leader has');
    const { brokerEpoch, fetchedAtMs } = link.session;
    if (brokerEpoch === this.brokerEpoch ? slot < this.#slot : brokerEpoch < this.brokerEpoch) return;
    // What a broker had before it restarted is no reason to hold the high watermark for it now.
    if (this.#link && brokerEpoch !== this.brokerEpoch) this.caughtUpAtMs = this.fetchedAtMs = -Infinity;
    this.#link = link;
    this.#slot = slot;
    this.caughtUpAtMs = caughtUpTimeAfterFetch(this, fetchOffset, leaderEndOffset, fetchedAtMs);
    this.endOffset = fetchOffset;
    this.logStartOffset = logStartOffset;
    this.fetchedAtMs = fetchedAtMs;
    this.leaderEndOffsetAtFetch = leaderEndOffset;
  }

  /** An idle partition is left out of fetches, so its follower's credit for them is given here. */
  recordLeaderAppend(previousEndOffset: number): void {
    if (this.#link && this.endOffset === previousEndOffset) {
      this.caughtUpAtMs = Math.max(this.caughtUpAtMs, this.#link.session.fetchedAtMs);
    }
  }
}
