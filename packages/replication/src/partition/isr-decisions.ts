// What a leader decides about its followers. Nothing here reads a clock or changes anything.

export const UNKNOWN_OFFSET = -1;

export interface FollowerProgress {
  /** UNKNOWN_OFFSET until it has fetched in this leader epoch. */
  readonly endOffset: number;
  /** The last time at which it is known to have held all that the leader did. */
  readonly caughtUpAtMs: number;
  readonly fetchedAtMs: number;
  readonly leaderEndOffsetAtFetch: number;
}

export interface FollowerView extends FollowerProgress {
  readonly brokerId: number;
  /** Whether the controller would take it into the ISR, and it is still fetching. */
  isEligible(nowMs: number): boolean;
}

export interface LeaderView {
  readonly log: {
    readonly logEndOffset: number;
    readonly writtenEndOffset: number;
    readonly highWatermark: number;
  };
  readonly epochStartOffset: number;
  /** As the controller has stored it. */
  readonly isr: readonly number[];
  /** The ISR with any member whose addition may have been stored: all who could be elected. */
  readonly maximalIsr: readonly number[];
  readonly minIsr: number;
  readonly maxLagMs: number;
  readonly followers: readonly FollowerView[];
}

/**
 * Under constant writes a follower never fetches from the very end. Reaching what was the end at its previous
 * fetch shows that it was caught up as of then.
 */
export function caughtUpTimeAfterFetch(
  before: FollowerProgress,
  fetchOffset: number,
  leaderEndOffset: number,
  nowMs: number,
): number {
  if (fetchOffset >= leaderEndOffset) return nowMs;
  if (fetchOffset < before.leaderEndOffsetAtFetch) return before.caughtUpAtMs;
  return Math.max(before.caughtUpAtMs, before.fetchedAtMs);
}

function isKeepingUp(leader: LeaderView, follower: FollowerView, nowMs: number): boolean {
  return follower.endOffset === leader.log.logEndOffset || nowMs - follower.caughtUpAtMs <= leader.maxLagMs;
}

/**
 * It never falls, and stands still below min.insync.replicas, so that whoever leaves the ISR then still holds
 * all that is committed (KIP-966). It also waits for a follower that is about to join, or none ever could.
 */
export function nextHighWatermark(leader: LeaderView, nowMs: number): number {
  const { highWatermark, writtenEndOffset } = leader.log;
  if (leader.isr.length < leader.minIsr) return highWatermark;
  let offset = writtenEndOffset;
  for (const follower of leader.followers) {
    if (follower.endOffset >= offset) continue;
    const isAwaited =
      leader.maximalIsr.includes(follower.brokerId) ||
      (isKeepingUp(leader, follower, nowMs) && follower.isEligible(nowMs));
    if (isAwaited) offset = follower.endOffset;
  }
  return Math.max(offset, highWatermark);
}

/** A new leader's high watermark may lag what is committed, so a follower must reach the epoch's start too. */
export function followersToAdd(leader: LeaderView, nowMs: number): number[] {
  const requiredOffset = Math.max(leader.log.highWatermark, leader.epochStartOffset);
  return leader.followers
    .filter((follower) => !leader.isr.includes(follower.brokerId))
    .filter((follower) => follower.endOffset >= requiredOffset && follower.isEligible(nowMs))
    .map((follower) => follower.brokerId);
}

export function followersToRemove(leader: LeaderView, nowMs: number): number[] {
  return leader.followers
    .filter((follower) => leader.isr.includes(follower.brokerId) && !isKeepingUp(leader, follower, nowMs))
    .map((follower) => follower.brokerId);
}

/** Nothing can change until the next append or push, so the periodic check may skip the partition. */
export function isSettled(leader: LeaderView): boolean {
  return leader.followers.every(
    (follower) => leader.isr.includes(follower.brokerId) && follower.endOffset === leader.log.logEndOffset,
  );
}
