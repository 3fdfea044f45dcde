import { ErrorCode } from '@odradek/protocol';
import type { Member } from './membership/member.ts';
import { CommittedOffsets } from './offsets/committed-offsets.ts';
import { PendingOffsets } from './offsets/pending-offsets.ts';

/**
 * Empty -> PreparingRebalance (members send JoinGroup) -> CompletingRebalance (the leader works out the
 * assignment and sends SyncGroup) -> Stable. Any change of membership goes back to PreparingRebalance.
 */
export const GROUP_STATES = ['Empty', 'PreparingRebalance', 'CompletingRebalance', 'Stable'] as const;
export type GroupState = (typeof GROUP_STATES)[number];

export interface MemberIdentity {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
}

/** The state of one group. The functions in membership/ and offsets/ decide how it changes. */
export class Group {
  readonly id: string;
  state: GroupState = 'Empty';
  /** Wall time of the last change of state, from which an empty group's offsets expire. */
  stateTimestampMs: number | undefined;
  generation = 0;
  /** "consumer" or "connect"; empty for a group that only stores offsets. */
  protocolType = '';
  /** The assignor that this generation voted for. */
  protocolName: string | null = null;
  leaderId: string | null = null;
  readonly members = new Map<string, Member>();
  /** Ids handed out with MEMBER_ID_REQUIRED, each with the time by which it must be used. */
  readonly pendingMemberDeadlinesMs = new Map<string, number>();
  /** When the present phase of a rebalance stops waiting for slow members. */
  phaseDeadlineMs: number | undefined;
  /** Until then, the first rebalance of an empty group waits for more members. */
  gatherUntilMs: number | undefined;
  readonly offsets = new CommittedOffsets();
  readonly pendingOffsets = new PendingOffsets();
  /** Whether the log holds a membership record, which deleting the group must cancel with a tombstone. */
  isStored = false;

  constructor(id: string) {
    this.id = id;
  }

  /** True when forgetting the group would lose nothing. */
  get isVacant(): boolean {
    return !this.isStored && !this.isInUse && !this.hasOffsets;
  }

  get hasOffsets(): boolean {
    return this.offsets.size > 0 || !this.pendingOffsets.isEmpty;
  }

  get isInUse(): boolean {
    return this.state !== 'Empty' || this.pendingMemberDeadlinesMs.size > 0;
  }

  /** The longest that any member may take to rejoin. */
  get rebalanceTimeoutMs(): number {
    let longestMs = 0;
    for (const member of this.members.values()) longestMs = Math.max(longestMs, member.rebalanceTimeoutMs);
    return longestMs;
  }

  enter(state: GroupState, timestampMs: number): void {
    this.state = state;
    this.stateTimestampMs = timestampMs;
    this.phaseDeadlineMs = undefined;
    this.gatherUntilMs = undefined;
  }

  staticMember(groupInstanceId: string): Member | undefined {
    for (const member of this.members.values()) if (member.instanceId === groupInstanceId) return member;
    return undefined;
  }

  /** The member that a request speaks for, or the error that refuses it. */
  identify({ memberId, groupInstanceId }: MemberIdentity): Member | ErrorCode {
    const member = this.members.get(memberId);
    if (member && (groupInstanceId === null || groupInstanceId === member.instanceId)) return member;
    const isReplaced = groupInstanceId !== null && this.staticMember(groupInstanceId) !== undefined;
    return isReplaced ? ErrorCode.FENCED_INSTANCE_ID : ErrorCode.UNKNOWN_MEMBER_ID;
  }

  /** Like `identify`, for a request that is valid only in the present generation. */
  identifyInGeneration(identity: MemberIdentity, generation: number): Member | ErrorCode {
    const member = this.identify(identity);
    return typeof member === 'number' || generation === this.generation
      ? member
      : ErrorCode.ILLEGAL_GENERATION;
  }
}
