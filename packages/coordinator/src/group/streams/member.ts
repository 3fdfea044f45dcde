import assert from 'node:assert/strict';
import { type EpochMember, MEMBER_STATES } from '../epochs/epoch-group.ts';
import type { GroupRecord } from '../records.ts';
import type { StoredProgress, StreamsProfile } from './records.ts';
import { type HeldTasks, listHeld, listTaskKeys, NONE_HELD, restoreHeld, toTaskKeys } from './tasks.ts';

/** A streams group numbers the states from here. */
const FIRST_STATE_CODE = 1;

/** How far a member has come towards its target. */
export interface Progress extends Omit<EpochMember, 'id' | 'profile'> {
  readonly assigned: HeldTasks;
  /** It has been told to give these up, and has not yet said that it has. */
  readonly revoking: HeldTasks;
}

/** One stream thread of an application. */
export interface StreamsMember extends Progress {
  readonly id: string;
  readonly profile: StreamsProfile;
}

export function newStreamsMember(id: string): StreamsMember {
  const profile = {
    instanceId: null,
    rackId: null,
    clientId: '',
    clientHost: '',
    rebalanceTimeoutMs: -1,
    topologyEpoch: -1,
    processId: '',
    userEndpoint: null,
    clientTags: [],
  };
  return {
    id,
    profile,
    epoch: 0,
    previousEpoch: 0,
    state: 'Stable',
    assigned: NONE_HELD,
    revoking: NONE_HELD,
  };
}

export function progressRecord(memberId: string, progress: Progress): GroupRecord {
  const { assigned, revoking } = progress;
  const value = {
    memberEpoch: progress.epoch,
    previousMemberEpoch: progress.previousEpoch,
    state: FIRST_STATE_CODE + MEMBER_STATES.indexOf(progress.state),
    activeTasks: listHeld(assigned.active),
    standbyTasks: listTaskKeys(assigned.standby),
    warmupTasks: [],
    activeTasksPendingRevocation: listHeld(revoking.active),
    standbyTasksPendingRevocation: listTaskKeys(revoking.standby),
    warmupTasksPendingRevocation: [],
  };
  return { kind: 'streamsProgress', memberId, value };
}

export function restoreProgress(stored: StoredProgress): Progress {
  const { memberEpoch: epoch, previousMemberEpoch: previousEpoch } = stored;
  const state = MEMBER_STATES[stored.state - FIRST_STATE_CODE];
  assert(state, `A member is in the state ${stored.state}, which a newer release must have written`);
  const assigned = {
    active: restoreHeld(stored.activeTasks, epoch),
    standby: toTaskKeys(stored.standbyTasks),
  };
  const revoking = {
    active: restoreHeld(stored.activeTasksPendingRevocation, epoch),
    standby: toTaskKeys(stored.standbyTasksPendingRevocation),
  };
  return { epoch, previousEpoch, state, assigned, revoking };
}
