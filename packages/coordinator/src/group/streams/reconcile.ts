// Brings one member a step towards its target: first it gives up what it must, and only then does it get what is
// free. So no task is ever active on two members, nor held in any role by two members of one process.
import type { Progress, StreamsMember } from './member.ts';
import type { StreamsGroup } from './streams-group.ts';
import { type HeldTasks, NO_TASKS, NONE_HELD, type TaskKey, type Tasks } from './tasks.ts';

/** `owned` is what the member says that it holds, and undefined confirms nothing. */
export function nextProgress(group: StreamsGroup, member: StreamsMember, owned: Tasks | undefined): Progress {
  const stillOwnsAny = ({ active, standby }: HeldTasks): boolean =>
    [...active.keys()].some((key) => owned?.active.has(key) ?? true) ||
    [...standby].some((key) => owned?.standby.has(key) ?? true);
  if (group.isReconciled(member) || stillOwnsAny(member.revoking)) return member;

  const { active, standby } = member.assigned;
  const target = group.targets.get(member.id) ?? NO_TASKS;
  const { activeElsewhere, inOwnProcess } = heldByOthers(group, member);
  const keptActive = new Map([...active].filter(([key]) => target.active.has(key)));
  // A task that changes its role on this member keeps its state: a standby stays until it may become active, and an
  // active task becomes a standby at once.
  const keptStandby = new Set([
    ...[...standby].filter((key) => target.standby.has(key) || target.active.has(key)),
    ...[...active.keys()].filter((key) => target.standby.has(key)),
  ]);
  const revoking = {
    active: new Map([...active].filter(([key]) => !keptActive.has(key))),
    standby: new Set([...standby].filter((key) => !keptStandby.has(key))),
  };
  const assigned = { active: keptActive, standby: keptStandby };
  const previousEpoch = member.epoch;
  if (stillOwnsAny(revoking)) {
    // One revocation that follows another gets an epoch of its own, as in Kafka.
    const epoch = member.epoch + Number(member.state === 'Unrevoked');
    return { state: 'Unrevoked', epoch, previousEpoch, assigned, revoking };
  }

  const epoch = group.targetEpoch;
  for (const key of target.active) {
    if (keptActive.has(key) || activeElsewhere.has(key) || inOwnProcess.has(key)) continue;
    keptActive.set(key, epoch);
    keptStandby.delete(key);
  }
  for (const key of target.standby) if (!inOwnProcess.has(key)) keptStandby.add(key);
  const hasAll = keptActive.size === target.active.size && keptStandby.size === target.standby.size;
  return { state: hasAll ? 'Stable' : 'Unreleased', epoch, previousEpoch, assigned, revoking: NONE_HELD };
}

function heldByOthers(
  group: StreamsGroup,
  member: StreamsMember,
): Record<'activeElsewhere' | 'inOwnProcess', Set<TaskKey>> {
  const [activeElsewhere, inOwnProcess] = [new Set<TaskKey>(), new Set<TaskKey>()];
  for (const other of group.members.values()) {
    if (other.id === member.id) continue;
    for (const { active, standby } of [other.assigned, other.revoking]) {
      for (const key of active.keys()) activeElsewhere.add(key);
      if (other.profile.processId === member.profile.processId)
        for (const key of [...active.keys(), ...standby]) inOwnProcess.add(key);
    }
  }
  return { activeElsewhere, inOwnProcess };
}
