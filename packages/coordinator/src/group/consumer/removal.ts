import { Draft, HeartbeatEpoch } from '../epochs/epoch-group.ts';
import { timingsOf } from '../settings.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { isClassic, memberTombstones, tombstoneBytes } from './member.ts';
import { canDowngrade, downgrade } from './migration.ts';
import { dropUnusedRegexes, raiseEpoch } from './rebalance.ts';

/** Well within the default limit on a batch. */
const MAX_REMOVAL_BYTES = 256 * 1024;

/** Takes each member's id with the reason. Their partitions are free at once, and are assigned at the next heartbeat. */
export function removeMembers(
  group: ConsumerGroup,
  leavers: ReadonlyMap<string, string>,
  context: Context,
): Outcome<undefined> {
  if (leavers.size === 0) return { records: [], response: undefined };
  const step = beginStep(context);
  const draft = new Draft(group, step);
  for (const [memberId, reason] of leavers) step.events.push(`Removed member ${memberId}: ${reason}`);
  const remaining = [...group.members.values()].filter(({ id }) => !leavers.has(id));
  if (canDowngrade(draft, remaining)) downgrade(draft, remaining, true);
  else {
    for (const memberId of leavers.keys()) draft.write(...memberTombstones(memberId));
    dropUnusedRegexes(draft);
    raiseEpoch(draft, 'a member was removed');
    const value = { assignmentEpoch: draft.group.groupEpoch, assignmentTimestamp: 0 };
    if (remaining.length === 0) draft.write({ kind: 'targetEpoch', value });
  }
  return { ...step, response: undefined };
}

/** Removes as many as one batch has room for. The others come up again, as if the log had refused them. */
export function removeOverdue(group: ConsumerGroup, context: Context): Outcome<undefined> {
  let bytes = 0;
  const overdue = [...group.deadlines.takeOverdue(context.nowMs)].filter(
    ([memberId]) => (bytes += tombstoneBytes(context.groupId, memberId)) <= MAX_REMOVAL_BYTES,
  );
  return removeMembers(group, new Map(overdue), context);
}

/** After a write or a load: every member has a session, and one that must give up partitions has a time limit. */
export function startDeadlines({ members, deadlines }: ConsumerGroup, context: Context): void {
  const { nowMs } = context;
  const { sessionTimeoutMs } = timingsOf(context);
  deadlines.keepOnly(members);
  for (const member of members.values()) {
    const { id, profile, state, epoch } = member;
    deadlines.setIfAbsent(
      id,
      'session',
      nowMs + (profile.classicMemberMetadata?.sessionTimeoutMs ?? sessionTimeoutMs),
    );
    const isRevoking =
      state === 'Unrevoked' && epoch !== HeartbeatEpoch.LEAVE_FOR_RESTART && !isClassic(member);
    if (isRevoking) deadlines.setIfAbsent(id, 'revocation', nowMs + profile.rebalanceTimeoutMs);
    else deadlines.clear(id, 'revocation');
  }
}
