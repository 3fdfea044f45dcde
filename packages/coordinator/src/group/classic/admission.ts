import assert from 'node:assert/strict';
import { ErrorCode, type JoinGroupApi, type RequestOf } from '@odradek/protocol';
import type { ClassicGroup } from './classic-group.ts';
import type { GroupSettings } from '../settings.ts';
import type { MemberProfile, MemberProtocol } from './member.ts';

/** What the members of one group may keep in memory: far more than a membership record can hold. */
export const MAX_GROUP_METADATA_BYTES = 32 * 1024 * 1024;
/** Roughly what an offered protocol costs beyond its name and metadata. */
const PROTOCOL_OVERHEAD_BYTES = 64;

type Offer = Pick<MemberProfile, 'protocols'>;
type Request = RequestOf<typeof JoinGroupApi> & { readonly isGroupKnown: boolean };

/** Why a JoinGroup must be refused before it changes anything, or NONE. */
export function admissionError(group: ClassicGroup, request: Request, settings: GroupSettings): ErrorCode {
  const { memberId } = request;
  if (!isSessionTimeoutValid(request, settings)) return ErrorCode.INVALID_SESSION_TIMEOUT;
  if (memberId !== '' && !request.isGroupKnown) return ErrorCode.UNKNOWN_MEMBER_ID;
  if (!hasRoom(group, request, settings)) return ErrorCode.GROUP_MAX_SIZE_REACHED;
  if (!isCompatible(group, request.protocolType, request.protocols))
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  return ErrorCode.NONE;
}

export function isSessionTimeoutValid(
  { sessionTimeoutMs }: { sessionTimeoutMs: number },
  settings: GroupSettings,
): boolean {
  return sessionTimeoutMs >= settings.minSessionTimeoutMs && sessionTimeoutMs <= settings.maxSessionTimeoutMs;
}

function hasRoom(group: ClassicGroup, request: Request, { maxGroupSize }: GroupSettings): boolean {
  const { memberId, groupInstanceId } = request;
  const seated = groupInstanceId === null ? group.members.get(memberId) : group.staticMember(groupInstanceId);
  const isNewcomer = !seated && memberId === '';
  if (isNewcomer && group.members.size + group.pendingMemberDeadlinesMs.size >= maxGroupSize) return false;
  let bytes = sizeOfProtocols(request.protocols);
  for (const member of group.members.values())
    if (member !== seated) bytes += sizeOfProtocols(member.protocols);
  return bytes <= MAX_GROUP_METADATA_BYTES;
}

export function sizeOfProtocols(protocols: readonly MemberProtocol[]): number {
  return protocols.reduce(
    (sum, { name, metadata }) => sum + PROTOCOL_OVERHEAD_BYTES + name.length + metadata.length,
    0,
  );
}

/** Whether the group would still have an assignor in common with a member that offers these. */
function isCompatible(
  group: ClassicGroup,
  protocolType: string,
  offered: readonly MemberProtocol[],
): boolean {
  if (group.members.size === 0) return protocolType !== '' && offered.length > 0;
  return protocolType === group.protocolType && sharedNames(group.members.values(), offered).size > 0;
}

/** Each member votes for the first of its assignors that all members have. */
export function electProtocol(members: readonly Offer[]): string {
  const candidates = sharedNames(members, members[0]?.protocols ?? []);
  const votes = new Map<string, number>();
  for (const { protocols } of members) {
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

export function sharedNames(members: Iterable<Offer>, offered: readonly MemberProtocol[]): Set<string> {
  let shared = new Set(offered.map(({ name }) => name));
  for (const { protocols } of members) {
    shared = new Set(protocols.map(({ name }) => name).filter((name) => shared.has(name)));
  }
  return shared;
}
