import { type ClusterImage, isAssignmentUnreadable } from '@odradek/metadata';
import { ZERO_UUID } from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { GroupRecord } from '../records.ts';
import type { Context } from '../transition.ts';
import { offsetTombstones } from './delete.ts';
import type { OffsetEntry } from './pending-offsets.ts';

/** The commit's topic has been deleted. Left alone, it would make consumers skip records of the next one. */
export function isOrphaned({ topic, committed }: OffsetEntry, image: ClusterImage): boolean {
  const current = image.topic(topic);
  if (isAssignmentUnreadable(current)) return false;
  return !current || (committed.topicId !== ZERO_UUID && committed.topicId !== current.id);
}

export function dropOrphanedOffsets(group: Group, image: ClusterImage): GroupRecord[] {
  return dropOffsets(group, (entry) => isOrphaned(entry, image));
}

/** An offset expires only once nobody uses it: the group is empty, or has dropped the topic (KIP-211, KIP-496). */
export function expireOffsets(group: Group, { settings, timestampMs }: Context): GroupRecord[] {
  const { retentionStartMs } = group.membership;
  const subscribed = retentionStartMs < Infinity && group.membership.subscribedTopics();
  if (!subscribed) return [];
  return dropOffsets(group, ({ topic, committed: { commitTimestamp, expireTimestamp } }) => {
    const retainedUntilMs = Math.max(commitTimestamp, retentionStartMs) + settings.offsetsRetentionMs;
    return (
      !subscribed.has(topic) && (expireTimestamp >= 0 ? expireTimestamp : retainedUntilMs) <= timestampMs
    );
  });
}

/** Spares those that a transaction is about to commit anew, since the tombstone would delete that too. */
function dropOffsets({ offsets }: Group, isStale: (entry: OffsetEntry) => boolean): GroupRecord[] {
  return offsetTombstones(offsets.entries().filter((entry) => isStale(entry) && !offsets.pending.has(entry)));
}
