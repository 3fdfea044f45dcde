import { type ClusterImage, isAssignmentUnreadable } from '@odradek/metadata';
import { ZERO_UUID } from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { OffsetEntry } from './committed-offsets.ts';
import { subscribedTopics } from './subscriptions.ts';

/** The commit's topic has been deleted. Left alone, it would make consumers skip records of the next one. */
export function isOrphaned({ topic, committed }: OffsetEntry, image: ClusterImage): boolean {
  const current = image.topic(topic);
  if (isAssignmentUnreadable(current)) return false;
  return !current || (committed.topicId !== ZERO_UUID && committed.topicId !== current.id);
}

/** An offset expires only once nobody uses it: the group is empty, or has dropped the topic (KIP-211, KIP-496). */
export function expiredOffsets(group: Group, retentionMs: number, timestampMs: number): OffsetEntry[] {
  const isEmpty = group.state === 'Empty';
  const subscribed = isEmpty || group.state === 'Stable' ? subscribedTopics(group) : undefined;
  if (!subscribed) return [];
  const emptySinceMs = isEmpty ? (group.stateTimestampMs ?? 0) : 0;
  return group.offsets.entries().filter(({ topic, committed: { commitTimestamp, expireTimestamp } }) => {
    const expiryMs =
      expireTimestamp >= 0 ? expireTimestamp : Math.max(commitTimestamp, emptySinceMs) + retentionMs;
    return !subscribed.has(topic) && expiryMs <= timestampMs;
  });
}
