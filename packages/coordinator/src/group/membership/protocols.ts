import assert from 'node:assert/strict';
import type { Group } from '../group.ts';
import type { MemberProtocol } from './member.ts';

/** Whether the group would still have an assignor in common with a member that offers these. */
export function isCompatible(
  group: Group,
  protocolType: string,
  offered: readonly MemberProtocol[],
): boolean {
  if (group.members.size === 0) return protocolType !== '' && offered.length > 0;
  return protocolType === group.protocolType && sharedNames(group, offered).size > 0;
}

/** Each member votes for the first of its assignors that all members have. */
export function electProtocol(group: Group): string {
  const [first] = group.members.values();
  const candidates = sharedNames(group, first?.protocols ?? []);
  const votes = new Map<string, number>();
  for (const { protocols } of group.members.values()) {
    const choice = protocols.find(({ name }) => candidates.has(name));
    if (choice) votes.set(choice.name, (votes.get(choice.name) ?? 0) + 1);
  }
  const [winner] = [...votes].sort(([, left], [, right]) => right - left);
  assert(winner, 'members are admitted only with an assignor in common');
  return winner[0];
}

export function areSameProtocols(left: readonly MemberProtocol[], right: readonly MemberProtocol[]): boolean {
  return (
    left.length === right.length &&
    left.every(
      ({ name, metadata }, index) => right[index]?.name === name && metadata.equals(right[index].metadata),
    )
  );
}

function sharedNames(group: Group, offered: readonly MemberProtocol[]): Set<string> {
  let shared = new Set(offered.map(({ name }) => name));
  for (const { protocols } of group.members.values()) {
    shared = new Set(protocols.map(({ name }) => name).filter((name) => shared.has(name)));
  }
  return shared;
}
