// The steps that every type of group with epochs takes in the same way.
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { MAX_GROUP_METADATA_BYTES } from '../classic/admission.ts';
import { timingsOf } from '../settings.ts';
import { type AnyEpochGroup, type Draft, type EpochMember, HeartbeatEpoch } from './epoch-group.ts';

/** Roughly what a string costs beyond its characters. */
const STRING_OVERHEAD_BYTES = 32;

type AnyDraft = Draft<AnyEpochGroup>;

export function raiseEpoch(draft: AnyDraft, reason: string): void {
  const { group, step } = draft;
  const epoch = group.groupEpoch + 1;
  draft.write(group.epochRecord(epoch, step));
  step.events.push(`Epoch ${epoch} begins: ${reason}`);
}

export function followMetadata(draft: AnyDraft): void {
  const { group, step } = draft;
  if (group.currentMetadataHash(step.image) !== group.metadataHash) raiseEpoch(draft, 'its topics changed');
}

/** The interval lets members that start together share one assignment. A clock that was set back does not extend it. */
export function isTargetDue({ group, step }: AnyDraft): boolean {
  if (group.groupEpoch <= group.targetEpoch) return false;
  const ageMs = Math.abs(step.timestampMs - group.targetTimestampMs);
  return group.targetTimestampMs === 0 || ageMs >= timingsOf(group.type, step).assignmentIntervalMs;
}

/** Declares the members' targets to be those of the group's epoch. */
export function completeTarget(draft: AnyDraft, assignmentTimestamp = draft.step.timestampMs): void {
  const { kinds, groupEpoch: assignmentEpoch } = draft.group;
  draft.write({ kind: kinds.targetEpoch, value: { assignmentEpoch, assignmentTimestamp } });
}

export function requireRoom({ group, step }: AnyDraft, memberId: string, instanceId: string | null): void {
  const { maxSize } = step.settings[group.type];
  if (group.members.size < maxSize || group.members.has(memberId)) return;
  if (instanceId !== null && group.staticMember(instanceId)) return;
  throw new KafkaError(ErrorCode.GROUP_MAX_SIZE_REACHED, `The group is full, with ${maxSize} members.`);
}

/** Takes all that the members have said about themselves. */
export function requireWithinMemory(texts: readonly (string | null | undefined)[], otherBytes = 0): void {
  const bytes = texts.reduce((sum, text) => sum + STRING_OVERHEAD_BYTES + (text?.length ?? 0), otherBytes);
  if (bytes <= MAX_GROUP_METADATA_BYTES) return;
  const message = `The subscriptions of one group may take ${MAX_GROUP_METADATA_BYTES} bytes.`;
  throw new KafkaError(ErrorCode.GROUP_MAX_SIZE_REACHED, message);
}

/** Returns how long the member is to wait before its next heartbeat. */
export function renewSession({ group, step }: AnyDraft, memberId: string): number {
  const { sessionTimeoutMs, heartbeatIntervalMs } = timingsOf(group.type, step);
  group.deadlines.set(memberId, 'session', step.nowMs + sessionTimeoutMs);
  return heartbeatIntervalMs;
}

/** Throws INVALID_REQUEST for the first of a request's fields that is blank. */
export function requireNames(fields: Readonly<Record<string, string | null>>): void {
  for (const [field, name] of Object.entries(fields))
    if (name?.trim() === '') throw new KafkaError(ErrorCode.INVALID_REQUEST, `${field} can't be empty.`);
}

/** For the types that have static members and a rebalance timeout. Throws INVALID_REQUEST. */
export function requireValidEpoch(request: {
  memberEpoch: number;
  instanceId: string | null;
  rebalanceTimeoutMs: number;
}): void {
  const { memberEpoch: epoch, instanceId, rebalanceTimeoutMs } = request;
  const invalid = (problem: string): KafkaError => new KafkaError(ErrorCode.INVALID_REQUEST, problem);
  if (epoch < HeartbeatEpoch.LEAVE_FOR_RESTART) throw invalid('MemberEpoch is invalid.');
  if (epoch === HeartbeatEpoch.LEAVE_FOR_RESTART && instanceId === null)
    throw invalid("InstanceId can't be null.");
  if (epoch === HeartbeatEpoch.JOIN && rebalanceTimeoutMs === -1)
    throw invalid('A join must give RebalanceTimeoutMs.');
}

export function requireReleased(predecessor: EpochMember): void {
  if (predecessor.epoch === HeartbeatEpoch.LEAVE_FOR_RESTART) return;
  throw new KafkaError(
    ErrorCode.UNRELEASED_INSTANCE_ID,
    'The member that has this instance id has not left.',
  );
}
