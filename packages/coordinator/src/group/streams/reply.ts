// Follows a heartbeat whose records the log has taken: it notes what is not stored, and answers.
import assert from 'node:assert/strict';
import { type ResponseInput, type StreamsGroupHeartbeatApi, StreamsStatus } from '@odradek/protocol';
import { Draft, HeartbeatEpoch } from '../epochs/epoch-group.ts';
import { renewSession } from '../epochs/steps.ts';
import { streamsConfigOf, timingsOf } from '../settings.ts';
import { beginStep, type Context, type Outcome } from '../transition.ts';
import type { Before, StreamsHeartbeatRequest } from './heartbeat.ts';
import type { StreamsMember } from './member.ts';
import type { StreamsGroup } from './streams-group.ts';
import { areSameTasks, listTasks } from './tasks.ts';
import type { InternalTopic, Status } from './topology.ts';

/** Kafka's defaults for two settings that it does not publish, which clients are told all the same. */
const CLIENT_SETTINGS = { taskOffsetIntervalMs: 60_000, acceptableRecoveryLag: 10_000 };
const KAFKA_HEARTBEAT_INTERVAL_MS = 5000;
const MIN_HEARTBEATS_PER_SESSION = 3;

export interface StreamsHeartbeatResult {
  readonly reply: ResponseInput<typeof StreamsGroupHeartbeatApi> & { readonly status: readonly Status[] };
  /** The caller is to create these, with the rights of the member. */
  readonly missingTopics: readonly InternalTopic[];
}

export function replyToHeartbeat(
  group: StreamsGroup,
  before: Before,
  request: StreamsHeartbeatRequest,
  context: Context,
): Outcome<StreamsHeartbeatResult> {
  const { memberId, memberEpoch } = request;
  takeNotes(group, before, request, context);
  if (memberEpoch < 0)
    return { records: [], response: { reply: { memberId, memberEpoch, status: [] }, missingTopics: [] } };
  const member = group.members.get(memberId);
  assert(member, 'its heartbeat has been replayed');
  const { assigned } = member;
  // A client lists its tasks again after a failure. If they are not the assigned ones, it may have missed a reply.
  const isNews =
    memberEpoch === HeartbeatEpoch.JOIN ||
    !areSameTasks(before.member.assigned, assigned) ||
    !areSameTasks(before.owned ?? assigned, assigned);
  const { entries, epoch } = group.directory(context.image);
  const intervalMs = renewSession(new Draft(group, beginStep(context)), memberId);
  const reply = {
    memberId,
    memberEpoch: member.epoch,
    heartbeatIntervalMs: Math.max(intervalMs, leastIntervalMs(group, context)),
    ...CLIENT_SETTINGS,
    status: statusOf(group, member, context),
    ...(isNews ? listTasks(assigned) : {}),
    endpointInformationEpoch: epoch,
    partitionsByUserEndpoint: epoch === request.endpointInformationEpoch ? null : entries,
  };
  return { records: [], response: { reply, missingTopics: group.plan(context.image).missingTopics } };
}

/** Kafka Streams fails if a source topic is missing for two heartbeat intervals, so quick heartbeats must not hurry it. */
function leastIntervalMs(group: StreamsGroup, context: Context): number {
  if (group.plan(context.image).obstacle?.statusCode !== StreamsStatus.MISSING_SOURCE_TOPICS) return 0;
  const { sessionTimeoutMs } = timingsOf('streams', context);
  return Math.min(KAFKA_HEARTBEAT_INTERVAL_MS, Math.floor(sessionTimeoutMs / MIN_HEARTBEATS_PER_SESSION));
}

function takeNotes(
  { notes, members }: StreamsGroup,
  before: Before,
  request: StreamsHeartbeatRequest,
  context: Context,
): void {
  const { memberId } = request;
  if (before.wasEmpty)
    notes.firstAssignmentMs = context.nowMs + streamsConfigOf(context).initialRebalanceDelayMs;
  // All who were to shut down have gone.
  if (before.member.epoch === 0 && members.size === 1) notes.shutdownRequester = undefined;
  if (request.shutdownApplication) notes.shutdownRequester ??= memberId;
  if (members.has(memberId)) notes.keepOffsets(memberId, request);
}

function statusOf(group: StreamsGroup, { profile }: StreamsMember, context: Context): Status[] {
  const { notes, topology } = group;
  const statuses: Status[] = [];
  const tell = (statusCode: number, statusDetail: string): void =>
    void statuses.push({ statusCode, statusDetail });
  if (profile.topologyEpoch < topology.epoch)
    tell(
      StreamsStatus.STALE_TOPOLOGY,
      `The member has the topology epoch ${profile.topologyEpoch}, and the group ${topology.epoch}`,
    );
  if (group.groupEpoch > group.targetEpoch) {
    const delay =
      context.nowMs < notes.firstAssignmentMs ? 'initial.rebalance.delay.ms' : 'assignment.interval.ms';
    tell(StreamsStatus.ASSIGNMENT_DELAYED, `The assignment waits for streams.${delay}`);
  }
  const { obstacle } = group.plan(context.image);
  if (obstacle) statuses.push(obstacle);
  if (notes.shutdownRequester !== undefined)
    tell(
      StreamsStatus.SHUTDOWN_APPLICATION,
      `Member ${notes.shutdownRequester} has asked the whole application to shut down`,
    );
  const missing = streamsConfigOf(context).rackAwareTags.filter(
    (tag) => !profile.clientTags.some(({ key }) => key === tag),
  );
  if (missing.length > 0)
    tell(StreamsStatus.MISSING_CLIENT_TAGS, `The member must set client.tag.NAME for: ${missing.join(', ')}`);
  return statuses;
}
