import type { ClassicGroup } from './classic-group.ts';
import type { GroupRecord, StoredGroup } from '../records.ts';
import { type Member, metadataFor } from './member.ts';

export function generationRecord(
  group: ClassicGroup,
  timestampMs: number,
  assignmentOf: (member: Member) => Buffer = (member) => member.assignment,
): GroupRecord {
  const value = {
    protocolType: group.protocolType,
    generation: group.generation,
    protocol: group.protocolName,
    leader: group.leaderId,
    currentStateTimestamp: timestampMs,
    members: [...group.members.values()].map((member) => ({
      memberId: member.id,
      groupInstanceId: member.instanceId,
      clientId: member.clientId,
      clientHost: member.clientHost,
      rebalanceTimeout: member.rebalanceTimeoutMs,
      sessionTimeout: member.sessionTimeoutMs,
      subscription: metadataFor(member, group.protocolName),
      assignment: assignmentOf(member),
    })),
  };
  return { kind: 'classic', value };
}

/**
 * The only way in which a group becomes Stable, whether the record was written a moment ago or by a
 * coordinator that has died. Members of the same generation keep what the record lacks, such as held requests.
 */
export function replayStoredGroup(group: ClassicGroup, stored: StoredGroup, nowMs: number): void {
  const known = new Map(stored.generation === group.generation ? group.members : []);
  group.isStored = true;
  group.state = stored.members.length === 0 ? 'Empty' : 'Stable';
  group.stateTimestampMs = stored.currentStateTimestamp < 0 ? undefined : stored.currentStateTimestamp;
  group.protocolType = stored.protocolType;
  group.generation = stored.generation;
  group.protocolName = stored.protocol;
  group.leaderId = stored.leader;
  group.members.clear();
  for (const storedMember of stored.members) {
    const member =
      known.get(storedMember.memberId) ?? restoreMember(storedMember, stored.protocol ?? '', nowMs);
    member.assignment = Buffer.from(storedMember.assignment);
    group.members.set(member.id, member);
  }
}

function restoreMember(stored: StoredGroup['members'][number], protocolName: string, nowMs: number): Member {
  return {
    id: stored.memberId,
    instanceId: stored.groupInstanceId,
    clientId: stored.clientId,
    clientHost: stored.clientHost,
    sessionTimeoutMs: stored.sessionTimeout,
    rebalanceTimeoutMs: stored.rebalanceTimeout < 0 ? stored.sessionTimeout : stored.rebalanceTimeout,
    protocols: [{ name: protocolName, metadata: Buffer.from(stored.subscription) }],
    assignment: stored.assignment,
    sessionDeadlineMs: nowMs + stored.sessionTimeout,
    owesSync: false,
  };
}
