// Fetching from the nearest replica (KIP-392). A consumer names its rack, the leader names a follower there, and
// that follower serves what it knows to be committed.
import type { MetadataCache } from '@odradek/metadata';
import type { Partition } from '../partition/partition.ts';
import type { RemoteReplica } from '../partition/remote-replica.ts';

export interface Reader {
  readonly isolationLevel: number;
  /** Empty for one that reads only from leaders. */
  readonly rack: string;
  readonly listenerName: string;
}

const byProgress = (a: RemoteReplica, b: RemoteReplica): number =>
  a.endOffset - b.endOffset || a.caughtUpAtMs - b.caughtUpAtMs || a.brokerId - b.brokerId;

/** Kafka's RackAwareReplicaSelector: the most advanced in-sync follower in the rack. Undefined for the leader. */
export function selectReadReplica(
  { leadership, state, log }: Partition,
  { rack, listenerName }: Reader,
  fetchOffset: number,
  metadataCache: MetadataCache,
  nowMs: number,
): number | undefined {
  const isNear = (brokerId: number): boolean =>
    metadataCache.nodes(listenerName).get(brokerId)?.rack === rack;
  // Under a damaged leader, damaged followers stay in the ISR, and would send the consumer straight back.
  if (!leadership || isNear(state.leader) || log.damagedRanges.length > 0) return undefined;
  return leadership.followers
    .filter(
      ({ brokerId }) => isNear(brokerId) && state.isr.includes(brokerId) && leadership.isr.includes(brokerId),
    )
    .filter((follower) => follower.logStartOffset <= fetchOffset && fetchOffset <= follower.endOffset)
    .filter((follower) => follower.isEligible(nowMs))
    .sort(byProgress)
    .at(-1)?.brokerId;
}

/** One that is out of sync may fall behind without limit, and a consumer would never notice. */
export function mayServeAsFollower({ state, log }: Partition, brokerId: number): boolean {
  return state.leader !== brokerId && state.isr.includes(brokerId) && log.damagedRanges.length === 0;
}

/** What a follower has yet to copy is not out of range, though it lies beyond its log. */
export function isOnItsWay(
  { leadership, log, leaderHighWatermark }: Partition,
  fetchOffset: number,
): boolean {
  return !leadership && fetchOffset > log.logEndOffset && fetchOffset <= leaderHighWatermark;
}
