// StreamsGroupHeartbeat: the one request by which a stream thread joins, learns and confirms its tasks, and leaves.
// This is what it writes. What it is told is in reply.ts.
import assert from 'node:assert/strict';
import { ErrorCode, KafkaError, type RequestOf, type StreamsGroupHeartbeatApi } from '@odradek/protocol';
import { heldSinceEver } from '../epochs/assignment.ts';
import { Draft, HeartbeatEpoch, requireMemberEpoch } from '../epochs/epoch-group.ts';
import { removeMembers } from '../epochs/removal.ts';
import {
  completeTarget,
  followMetadata,
  isTargetDue,
  raiseEpoch,
  requireReleased,
  requireRoom,
  requireWithinMemory,
} from '../epochs/steps.ts';
import { type Group, requireType } from '../group.ts';
import type { Client } from '../membership.ts';
import { streamsConfigOf } from '../settings.ts';
import { beginStep, type Context, type Outcome, type Step } from '../transition.ts';
import { newStreamsMember, progressRecord, type StreamsMember } from './member.ts';
import { nextProgress } from './reconcile.ts';
import { isSameValue, type StreamsProfile, type Topology } from './records.ts';
import { assignTasks } from './sticky-assignor.ts';
import { StreamsGroup } from './streams-group.ts';
import { areSameTasks, listTasks, NO_TASKS, NONE_HELD, taskKey, type Tasks, toTasks } from './tasks.ts';

export type StreamsHeartbeatRequest = RequestOf<typeof StreamsGroupHeartbeatApi> & Client;
type StreamsDraft = Draft<StreamsGroup>;

/** What the reply needs to know of the time before the heartbeat. */
export interface Before {
  readonly member: StreamsMember;
  readonly wasEmpty: boolean;
  /** What the member says that it holds, if it does say. */
  readonly owned?: Tasks | undefined;
}

/** Throws the KafkaError that refuses the request. */
export function streamsHeartbeat(
  group: Group,
  request: StreamsHeartbeatRequest,
  context: Context,
): Outcome<Before> {
  if (request.memberEpoch < 0) return leave(requireType(group, 'streams'), request, context);
  const { memberId, activeTasks, standbyTasks, topology } = request;
  const step = beginStep(context);
  const draft = new Draft(topology ? groupToJoin(group, step) : requireType(group, 'streams'), step);
  const wasEmpty = !draft.group.isInUse;
  const owned = activeTasks && standbyTasks ? toTasks({ activeTasks, standbyTasks }) : undefined;

  if (topology) requireRoom(draft, memberId, request.instanceId);
  const member = topology ? seat(draft, request) : identify(draft.group, request, owned);
  if (topology) adopt(draft, topology);
  requireKnownTasks(draft, request);
  updateProfile(draft, member, request);
  const isGathering = wasEmpty
    ? streamsConfigOf(step).initialRebalanceDelayMs > 0
    : step.nowMs < draft.group.notes.firstAssignmentMs;
  if (!isGathering && isTargetDue(draft)) assign(draft, request);
  reconcile(draft, memberId, owned);
  return { ...step, response: { member, wasEmpty, owned } };
}

/** An empty classic group gives way, and its offsets stay. That is how an application changes its protocol. */
function groupToJoin(group: Group, step: Step): StreamsGroup {
  const { membership } = group;
  if (membership.type !== 'classic' || membership.state !== 'Empty') return requireType(group, 'streams');
  if (membership.isStored) step.records.push(...membership.tombstones());
  return new StreamsGroup();
}

/** A restarted static member takes over its predecessor's tasks and target. */
function seat(draft: StreamsDraft, { memberId, instanceId }: StreamsHeartbeatRequest): StreamsMember {
  const { group, step } = draft;
  const predecessor = instanceId === null ? undefined : group.staticMember(instanceId);
  if (!predecessor) return group.members.get(memberId) ?? newStreamsMember(memberId);
  requireReleased(predecessor);
  const member = { ...predecessor, id: memberId, epoch: 0, previousEpoch: 0 };
  draft.write(
    ...group.memberTombstones(predecessor.id),
    { kind: 'streamsMember', memberId, value: member.profile },
    { kind: 'streamsTarget', memberId, value: listTasks(group.targets.get(predecessor.id) ?? NO_TASKS) },
    progressRecord(memberId, member),
  );
  step.events.push(`Member ${memberId} replaces ${predecessor.id}`);
  return member;
}

function identify(
  group: StreamsGroup,
  request: StreamsHeartbeatRequest,
  owned: Tasks | undefined,
): StreamsMember {
  const member = group.identify({ memberId: request.memberId, groupInstanceId: request.instanceId });
  const holdsOnly = (role: keyof Tasks): boolean =>
    !!owned && [...owned[role]].every((key) => member.assigned[role].has(key));
  requireMemberEpoch(
    member,
    request.memberEpoch,
    () => holdsOnly('active') && holdsOnly('standby') && !request.warmupTasks?.length,
  );
  return member;
}

/** As in Kafka, a group keeps its first topology. A member with an older epoch of it is let in, and told so. */
function adopt(draft: StreamsDraft, { epoch, subtopologies }: Topology): void {
  const { group } = draft;
  const topology = {
    epoch,
    subtopologies: subtopologies.toSorted((a, b) => (a.subtopologyId < b.subtopologyId ? -1 : 1)),
  };
  if (!group.hasTopology) draft.write({ kind: 'streamsTopology', value: topology });
  else if (epoch >= group.topology.epoch && !isSameValue(topology, group.topology))
    throw new KafkaError(
      ErrorCode.INVALID_REQUEST,
      'The group has another topology. Delete the group, or use another application.id.',
    );
}

function requireKnownTasks(
  { group, step }: StreamsDraft,
  { activeTasks, standbyTasks, warmupTasks }: StreamsHeartbeatRequest,
): void {
  const { obstacle, taskCounts } = group.plan(step.image);
  if (obstacle) return;
  for (const { subtopologyId, partitions } of [activeTasks, standbyTasks, warmupTasks].flatMap(
    (list) => list ?? [],
  )) {
    const count = taskCounts.get(subtopologyId);
    if (count === undefined || partitions.some((partition) => partition < 0 || partition >= count))
      throw new KafkaError(
        ErrorCode.INVALID_REQUEST,
        `The subtopology ${subtopologyId} has ${count ?? 'no'} tasks.`,
      );
  }
}

/** Stores what the member says of itself, and raises the group's epoch if need be. */
function updateProfile(
  draft: StreamsDraft,
  { id, profile: known }: StreamsMember,
  request: StreamsHeartbeatRequest,
): void {
  const { topology, rebalanceTimeoutMs } = request;
  const profile: StreamsProfile = {
    instanceId: request.instanceId ?? known.instanceId,
    rackId: request.rackId ?? known.rackId,
    clientId: request.clientId,
    clientHost: request.clientHost,
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? known.rebalanceTimeoutMs : rebalanceTimeoutMs,
    topologyEpoch: topology?.epoch ?? known.topologyEpoch,
    processId: request.processId ?? known.processId,
    userEndpoint: request.userEndpoint ?? (topology ? null : known.userEndpoint),
    clientTags: request.clientTags?.toSorted((a, b) => (a.key < b.key ? -1 : 1)) ?? known.clientTags,
  };
  const isNew = !draft.group.members.has(id);
  if (isNew || !isSameValue(known, profile)) {
    draft.write({ kind: 'streamsMember', memberId: id, value: profile });
    requireWithinMemory([...draft.group.members.values()].flatMap(textsOf));
  }
  // A static member may come back from elsewhere, and only what the assignor goes by counts as a change.
  const placementOf = (each: StreamsProfile): unknown =>
    request.instanceId === null ? each : [each.topologyEpoch, each.rackId, each.clientTags, each.processId];
  if (isNew) raiseEpoch(draft, `member ${id} joins`);
  else if (!isSameValue(placementOf(known), placementOf(profile))) raiseEpoch(draft, `member ${id} changed`);
  else followMetadata(draft);
  if (!isSameValue(draft.group.conditions, draft.group.currentConditions(draft.step)))
    raiseEpoch(draft, 'its config changed');
}

function textsOf({ id, profile }: StreamsMember): (string | null | undefined)[] {
  const { instanceId, rackId, clientId, processId, userEndpoint, clientTags } = profile;
  return [
    id,
    instanceId,
    rackId,
    clientId,
    processId,
    userEndpoint?.host,
    ...clientTags.flatMap(({ key, value }) => [key, value]),
  ];
}

function assign(draft: StreamsDraft, request: StreamsHeartbeatRequest): void {
  const { group, step } = draft;
  const { taskCounts } = group.plan(step.image);
  const tasks = group.topology.subtopologies.flatMap(({ subtopologyId, stateChangelogTopics }) =>
    Array.from({ length: taskCounts.get(subtopologyId) ?? 0 }, (_, partition) => ({
      key: taskKey(subtopologyId, partition),
      partition,
      isStateful: stateChangelogTopics.length > 0,
    })),
  );
  const candidates = Array.from(group.members.values(), ({ id, profile, assigned }) => {
    const { taskOffsets } = group.notes.offsetsOf(id, id === request.memberId ? request : undefined);
    const offsets = new Map(
      taskOffsets.map(({ subtopologyId, partition, offset }) => [taskKey(subtopologyId, partition), offset]),
    );
    return {
      id,
      processId: profile.processId,
      active: [...assigned.active.keys()],
      standby: assigned.standby,
      offsets,
    };
  });
  for (const [memberId, target] of assignTasks(candidates, tasks, streamsConfigOf(step).standbyReplicas)) {
    const previous = group.targets.get(memberId);
    if (!previous || !areSameTasks(previous, target))
      draft.write({ kind: 'streamsTarget', memberId, value: listTasks(target) });
  }
  completeTarget(draft);
}

function reconcile(draft: StreamsDraft, memberId: string, owned: Tasks | undefined): void {
  const member = draft.group.members.get(memberId);
  assert(member, 'a member is stored before it is reconciled');
  const progress = nextProgress(draft.group, member, owned);
  if (progress === member) return;
  const record = progressRecord(memberId, progress);
  if (isSameValue(record, progressRecord(memberId, member))) return;
  draft.write(record);
  // Each revocation gets a whole rebalance timeout.
  draft.group.deadlines.clear(memberId, 'revocation');
}

function leave(
  group: StreamsGroup,
  { memberId, memberEpoch, instanceId }: StreamsHeartbeatRequest,
  context: Context,
): Outcome<Before> {
  const member = group.identify({ memberId, groupInstanceId: instanceId });
  const response = { member, wasEmpty: false };
  if (memberEpoch === HeartbeatEpoch.LEAVE)
    return { ...removeMembers(group, new Map([[memberId, 'it left']]), context), response };
  // Its tasks wait for a successor until its session ends.
  const assigned = { ...member.assigned, active: heldSinceEver(member.assigned.active) };
  const record = progressRecord(memberId, { ...member, epoch: memberEpoch, assigned, revoking: NONE_HELD });
  return { records: [record], response, events: [`Static member ${memberId} leaves, and is to return`] };
}
