import { ErrorCode, type HeartbeatApi, type RequestOf } from '@odradek/protocol';
import type { Group } from '../group.ts';
import { renewSession } from './member.ts';

export type HeartbeatRequest = RequestOf<typeof HeartbeatApi>;

/** Heartbeat. Its answer is also how a member learns that it must rejoin. */
export function heartbeat(group: Group, request: HeartbeatRequest, nowMs: number): ErrorCode {
  const member = group.identifyInGeneration(request, request.generationId);
  if (typeof member === 'number') return member;
  renewSession(member, nowMs);
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE;
}
