// Brings one member a step towards its target, so that no partition ever has two owners: first it gives up what it
// must, and only then does it get what is free.
import type { ClusterImage } from '@odradek/metadata';
import { type Assignment, type Holdings, type PartitionKey, partitionOfKey } from '../epochs/assignment.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { type Member, NOTHING, type Progress } from './member.ts';

export interface Report {
  /** What the member says that it holds. Undefined confirms nothing. */
  readonly owned: Assignment | undefined;
  readonly hasResubscribed: boolean;
}

/** Undefined if the member stays where it is. */
export function nextProgress(
  group: ConsumerGroup,
  member: Member,
  report: Report,
  image: ClusterImage,
): Progress | undefined {
  const { owned, hasResubscribed } = report;
  const stillOwnsAny = (holdings: Holdings): boolean =>
    holdings.size > 0 && (!owned || [...holdings.keys()].some((key) => owned.has(key)));
  const isStuck = member.state === 'Unrevoked' && (!owned || stillOwnsAny(member.revoking));
  const mayAdvance = !isStuck && !group.isReconciled(member);
  if (!mayAdvance && !hasResubscribed) return undefined;

  // A topic that the member has dropped is taken from it at once, even if the target is not yet renewed.
  const topicIds = group.topicIdsOf(member, image);
  const wanted = mayAdvance ? (group.targets.get(member.id) ?? []) : member.assigned.keys();
  const target = new Set([...wanted].filter((key) => topicIds.has(partitionOfKey(key).topicId)));
  const kept = new Map([...member.assigned].filter(([key]) => target.has(key)));
  const lost = [...member.assigned].filter(([key]) => !target.has(key));
  if (!mayAdvance && lost.length === 0) return undefined;

  const revoking = new Map([...(isStuck ? member.revoking : []), ...lost]);
  const previousEpoch = member.epoch;
  if (stillOwnsAny(revoking))
    return { state: 'Unrevoked', epoch: member.epoch, previousEpoch, assigned: kept, revoking };
  if (!mayAdvance) return { ...member, previousEpoch, assigned: kept };

  const missing = [...target].filter((key) => !kept.has(key));
  const unreleased = heldByOthers(group, member, missing);
  const epoch = group.targetEpoch;
  for (const key of missing) if (!unreleased.has(key)) kept.set(key, epoch);
  const state = unreleased.size > 0 ? 'Unreleased' : 'Stable';
  const hasNews =
    state !== member.state || epoch !== member.epoch || lost.length > 0 || unreleased.size < missing.length;
  // The previous epoch is for a lost reply, and this heartbeat closes that window even if nothing else changes.
  if (!hasNews && previousEpoch === member.previousEpoch) return undefined;
  return { state, epoch, previousEpoch, assigned: kept, revoking: NOTHING };
}

export function heldByOthers(
  group: ConsumerGroup,
  member: Member,
  keys: readonly PartitionKey[],
): Assignment {
  const wanted = new Set(keys);
  const held = new Set<PartitionKey>();
  for (const other of wanted.size > 0 ? group.members.values() : []) {
    if (other.id === member.id) continue;
    for (const holdings of [other.assigned, other.revoking]) {
      for (const key of holdings.keys()) if (wanted.has(key)) held.add(key);
    }
  }
  return held;
}
