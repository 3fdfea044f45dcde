import { ErrorCode, type JoinGroupApi, type RequestOf } from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { GroupSettings } from '../settings.ts';
import type { MemberProtocol } from './member.ts';
import { isCompatible } from './protocols.ts';

/** What the members of one group may keep in memory: far more than a membership record can hold. */
export const MAX_GROUP_METADATA_BYTES = 32 * 1024 * 1024;
/** Roughly what an offered protocol costs beyond its name and metadata. */
const PROTOCOL_OVERHEAD_BYTES = 64;

type Request = RequestOf<typeof JoinGroupApi>;

/** Why a JoinGroup must be refused before it changes anything, or NONE. */
export function admissionError(group: Group, request: Request, settings: GroupSettings): ErrorCode {
  const { memberId, sessionTimeoutMs } = request;
  if (sessionTimeoutMs < settings.minSessionTimeoutMs || sessionTimeoutMs > settings.maxSessionTimeoutMs) {
    return ErrorCode.INVALID_SESSION_TIMEOUT;
  }
  if (memberId !== '' && group.isVacant) return ErrorCode.UNKNOWN_MEMBER_ID;
  if (!hasRoom(group, request, settings)) return ErrorCode.GROUP_MAX_SIZE_REACHED;
  if (!isCompatible(group, request.protocolType, request.protocols))
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  return ErrorCode.NONE;
}

function hasRoom(group: Group, request: Request, { maxGroupSize }: GroupSettings): boolean {
  const { memberId, groupInstanceId } = request;
  const seated = groupInstanceId === null ? group.members.get(memberId) : group.staticMember(groupInstanceId);
  const isNewcomer = !seated && memberId === '';
  if (isNewcomer && group.members.size + group.pendingMemberDeadlinesMs.size >= maxGroupSize) return false;
  let bytes = sizeOf(request.protocols);
  for (const member of group.members.values()) if (member !== seated) bytes += sizeOf(member.protocols);
  return bytes <= MAX_GROUP_METADATA_BYTES;
}

function sizeOf(protocols: readonly MemberProtocol[]): number {
  return protocols.reduce(
    (sum, { name, metadata }) => sum + PROTOCOL_OVERHEAD_BYTES + name.length + metadata.length,
    0,
  );
}
