// Which members of consumer and streams groups may commit and fetch offsets.
import { ErrorCode } from '@odradek/protocol';
import type { Commit } from '../membership.ts';
import type { EpochMember } from './epoch-group.ts';

/**
 * A commit can cross with the heartbeat that raises its member's epoch. So an older epoch will do for the partitions
 * that the member has held ever since (KIP-1251).
 */
export function isCommitCurrent(
  member: EpochMember,
  { generationOrEpoch: epoch, partitions }: Commit,
  heldSince: (partition: Commit['partitions'][number]) => number | undefined,
): boolean {
  if (epoch >= member.epoch) return epoch === member.epoch;
  return partitions.every((partition) => (heldSince(partition) ?? Infinity) <= epoch);
}

/** A tool names no member. A member must be up to date, or it might start on a partition that it has lost. */
export function admitFetch<Member extends EpochMember>(
  members: ReadonlyMap<string, Member>,
  memberId: string | null,
  epoch: number,
  staleError: (member: Member) => ErrorCode = () => ErrorCode.STALE_MEMBER_EPOCH,
): ErrorCode {
  if (memberId === null && epoch < 0) return ErrorCode.NONE;
  const member = memberId === null ? undefined : members.get(memberId);
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
  return epoch === member.epoch ? ErrorCode.NONE : staleError(member);
}
