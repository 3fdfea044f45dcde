import { timingsOf } from '../settings.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import { type AnyEpochGroup, Draft } from './epoch-group.ts';
import { completeTarget, raiseEpoch } from './steps.ts';

/** Well within the default limit on a batch. */
const MAX_REMOVAL_BYTES = 256 * 1024;
const RECORD_OVERHEAD_BYTES = 20;

/** Each member's id, with the reason. */
export type Leavers = ReadonlyMap<string, string>;

/** What they held is free at once, and is assigned at the next heartbeat. */
export function removeMembers<Group extends AnyEpochGroup>(
  group: Group,
  leavers: Leavers,
  context: Context,
  remove: (draft: Draft<Group>, leavers: Leavers) => void = dropMembers,
): Outcome<undefined> {
  const step = beginStep(context);
  for (const [memberId, reason] of leavers) step.events.push(`Removed member ${memberId}: ${reason}`);
  if (leavers.size > 0) remove(new Draft(group, step), leavers);
  return { ...step, response: undefined };
}

export function dropMembers(draft: Draft<AnyEpochGroup>, leavers: Leavers): void {
  for (const memberId of leavers.keys()) draft.write(...draft.group.memberTombstones(memberId));
  draft.write(...draft.group.leftovers());
  raiseEpoch(draft, 'a member was removed');
  if (draft.group.members.size === 0) completeTarget(draft, 0);
}

/** As many as one batch has room to remove. The others come up again, as if the log had refused them. */
export function overdueMembers({ deadlines }: AnyEpochGroup, { groupId, nowMs }: Context): Leavers {
  let bytes = 0;
  return new Map(
    [...deadlines.takeOverdue(nowMs)].filter(
      ([memberId]) => (bytes += tombstoneBytes(groupId, memberId)) <= MAX_REMOVAL_BYTES,
    ),
  );
}

/** At least what a member's tombstones take in a batch. */
export function tombstoneBytes(groupId: string, memberId: string): number {
  return 3 * (Buffer.byteLength(groupId) + Buffer.byteLength(memberId) + RECORD_OVERHEAD_BYTES);
}

/** After a write or a load: every member has a session, and one that must give something up has a time limit. */
export function startDeadlines(group: AnyEpochGroup, context: Context): void {
  const { members, deadlines } = group;
  const { nowMs } = context;
  const { sessionTimeoutMs } = timingsOf(group.type, context);
  deadlines.keepOnly(members);
  for (const member of members.values()) {
    const { sessionMs = sessionTimeoutMs, revocationMs } = group.timeoutsOf(member);
    deadlines.setIfAbsent(member.id, 'session', nowMs + sessionMs);
    if (revocationMs === undefined) deadlines.clear(member.id, 'revocation');
    else deadlines.setIfAbsent(member.id, 'revocation', nowMs + revocationMs);
  }
}
