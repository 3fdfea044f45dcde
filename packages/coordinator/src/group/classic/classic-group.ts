import {
  CONSUMER_PROTOCOL_TYPE,
  decodeSubscribedTopics,
  ErrorCode,
  MalformedMessageError,
} from '@odradek/protocol';
import type { Commit, MemberIdentity, Membership } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import { type Member, renewSession } from './member.ts';

/**
 * Empty -> PreparingRebalance (members send JoinGroup) -> CompletingRebalance (the leader works out the
 * assignment and sends SyncGroup) -> Stable. Any change of membership goes back to PreparingRebalance.
 */
export const GROUP_STATES = ['Empty', 'PreparingRebalance', 'CompletingRebalance', 'Stable'] as const;
export type GroupState = (typeof GROUP_STATES)[number];

/**
 * The members of a group of the classic protocol. Transitions change a rebalance in place, since it lives only in
 * memory. The log holds its result: a generation with its assignment, or an empty one.
 */
export class ClassicGroup implements Membership {
  readonly type = 'classic';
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
  isStored = false;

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

  /** Whether a member may commit offsets. Outside a transaction, that counts as a heartbeat. */
  admitCommit(commit: Commit, nowMs: number): ErrorCode {
    const member = this.identifyInGeneration(commit, commit.generationOrEpoch);
    if (typeof member === 'number') return member;
    if (commit.isTransactional) return ErrorCode.NONE;
    // Commits are welcome while a rebalance is prepared, when members give up their partitions, but not
    // between the new generation and its assignment, when nobody owns any.
    if (this.state === 'CompletingRebalance') return ErrorCode.REBALANCE_IN_PROGRESS;
    renewSession(member, nowMs);
    return ErrorCode.NONE;
  }

  /** JoinGroup from each member, and then the leader's SyncGroup. */
  awaits(member: Member): boolean {
    if (this.state === 'PreparingRebalance') return !member.heldJoinId;
    return this.state === 'CompletingRebalance' && member.id === this.leaderId;
  }

  awaitedMembers(): string[] {
    const awaited = [...this.members.values()].filter((member) => this.awaits(member));
    return [...awaited.map(({ id }) => id), ...this.pendingMemberDeadlinesMs.keys()];
  }

  tombstones(): GroupRecord[] {
    return [{ kind: 'classic', value: null }];
  }

  subscribedTopics(): ReadonlySet<string> | undefined {
    if (this.members.size > 0 && this.protocolType !== CONSUMER_PROTOCOL_TYPE) return undefined;
    const subscriptions = [...this.members.values()].flatMap(({ protocols }) => protocols);
    try {
      return new Set(subscriptions.flatMap(({ metadata }) => decodeSubscribedTopics(metadata)));
    } catch (error) {
      if (error instanceof MalformedMessageError) return undefined;
      throw error;
    }
  }

  /** No offset expires during a rebalance. */
  get retentionStartMs(): number {
    if (this.state === 'Empty') return this.stateTimestampMs ?? 0;
    return this.state === 'Stable' ? 0 : Infinity;
  }
}
