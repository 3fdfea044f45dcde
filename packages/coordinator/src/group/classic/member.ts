import type { JoinGroupApi, ResponseInput, SyncGroupApi } from '@odradek/protocol';
import type { Step } from '../transition.ts';

export type JoinReply = ResponseInput<typeof JoinGroupApi>;
export type SyncReply = ResponseInput<typeof SyncGroupApi>;

export const NO_BYTES = Buffer.alloc(0);

/** An assignor that a member can follow, and the member's input to it (for consumers, the subscription). */
export interface MemberProtocol {
  readonly name: string;
  readonly metadata: Buffer;
}

/** What a member says about itself when it joins. */
export interface MemberProfile {
  readonly instanceId: string | null;
  readonly clientId: string;
  readonly clientHost: string;
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** In order of preference. */
  readonly protocols: readonly MemberProtocol[];
}

export interface Member extends MemberProfile {
  readonly id: string;
  assignment: Buffer;
  sessionDeadlineMs: number;
  /** Set while the member's JoinGroup is held. */
  heldJoinId?: number;
  /** Set while the member's SyncGroup is held. */
  heldSyncId?: number;
  /** The member has been told of this generation, and has not yet asked for its assignment. */
  owesSync: boolean;
}

export function metadataFor(member: Pick<MemberProfile, 'protocols'>, protocolName: string | null): Buffer {
  return member.protocols.find(({ name }) => name === protocolName)?.metadata ?? NO_BYTES;
}

/** A view would keep the whole buffer that it was read from alive. */
export function copyProtocols(protocols: readonly MemberProtocol[]): MemberProtocol[] {
  return protocols.map(({ name, metadata }) => ({ name, metadata: Buffer.from(metadata) }));
}

export function renewSession(member: Member, nowMs: number): void {
  member.sessionDeadlineMs = nowMs + member.sessionTimeoutMs;
}

/** A member cannot send heartbeats behind a held request, so its session starts afresh with the reply. */
export function answerJoin(member: Member, reply: JoinReply, step: Step): void {
  if (!member.heldJoinId) return;
  step.replies.push({ requestId: member.heldJoinId, reply });
  member.heldJoinId = undefined;
  renewSession(member, step.nowMs);
}

export function answerSync(member: Member, reply: SyncReply, step: Step): void {
  if (!member.heldSyncId) return;
  step.replies.push({ requestId: member.heldSyncId, reply });
  member.heldSyncId = undefined;
  renewSession(member, step.nowMs);
}

export function refuseHeldRequests(member: Member, errorCode: number, step: Step): void {
  answerJoin(member, { errorCode, memberId: member.id }, step);
  answerSync(member, { errorCode }, step);
}
