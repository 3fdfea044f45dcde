import assert from 'node:assert/strict';
import {
  byTopic,
  type Holdings,
  listHoldings,
  type PartitionKey,
  restoreHoldings,
} from '../epochs/assignment.ts';
import { type EpochMember, MEMBER_STATES } from '../epochs/epoch-group.ts';
import type { GroupRecord } from '../records.ts';
import type { Profile, StoredProgress } from './records.ts';

/** How far a member has come towards its target. */
export interface Progress extends Omit<EpochMember, 'id' | 'profile'> {
  readonly assigned: Holdings;
  /** It has been told to give these up. Nobody else gets them until it says that it has. */
  readonly revoking: Holdings;
}

export interface Member extends Progress {
  readonly id: string;
  readonly profile: Profile;
}

export const NOTHING: Holdings = new Map();
const NO_PROGRESS: Progress = {
  epoch: 0,
  previousEpoch: -1,
  state: 'Stable',
  assigned: NOTHING,
  revoking: NOTHING,
};
const NO_PROFILE: Profile = {
  instanceId: null,
  rackId: null,
  clientId: '',
  clientHost: '',
  subscribedTopicNames: [],
  subscribedTopicRegex: '',
  rebalanceTimeoutMs: -1,
  serverAssignor: null,
  classicMemberMetadata: null,
};

export function newMember(id: string): Member {
  return { ...NO_PROGRESS, id, profile: NO_PROFILE };
}

export function isClassic({ profile }: Member): boolean {
  return profile.classicMemberMetadata !== null;
}

export function progressRecord(memberId: string, progress: Progress): GroupRecord {
  const value = {
    memberEpoch: progress.epoch,
    previousMemberEpoch: progress.previousEpoch,
    state: MEMBER_STATES.indexOf(progress.state),
    assignedPartitions: listHoldings(progress.assigned),
    partitionsPendingRevocation: listHoldings(progress.revoking),
  };
  return { kind: 'progress', memberId, value };
}

export function targetRecord(memberId: string, target: Iterable<PartitionKey>): GroupRecord {
  return { kind: 'target', memberId, value: { topicPartitions: byTopic(target) } };
}

export function restoreProgress(stored: StoredProgress): Progress {
  const { memberEpoch: epoch, previousMemberEpoch: previousEpoch } = stored;
  const state = MEMBER_STATES[stored.state];
  assert(state, `A member is in the state ${stored.state}, which a newer release must have written`);
  const assigned = restoreHoldings(stored.assignedPartitions, epoch);
  return {
    epoch,
    previousEpoch,
    state,
    assigned,
    revoking: restoreHoldings(stored.partitionsPendingRevocation, epoch),
  };
}
