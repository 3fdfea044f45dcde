// The steps that a member's request takes a group through, whichever protocol it comes in: seat, subscribe, assign
// and reconcile.
import assert from 'node:assert/strict';
import { compileRegex } from '../../runtime/regex.ts';
import { areSameProtocols, sizeOfProtocols } from '../classic/admission.ts';
import { areSameNames, assignableTopics, haveSameKeys } from '../epochs/assignment.ts';
import type { Draft } from '../epochs/epoch-group.ts';
import {
  completeTarget,
  followMetadata,
  isTargetDue,
  raiseEpoch,
  requireWithinMemory,
} from '../epochs/steps.ts';
import type { AssignorName, GroupSettings } from '../settings.ts';
import type { Assignor } from './assignors/assignor.ts';
import { assignRanges } from './assignors/range.ts';
import { assignUniformly } from './assignors/uniform.ts';
import type { ConsumerGroup } from './consumer-group.ts';
import { type Member, progressRecord, targetRecord } from './member.ts';
import { nextProgress, type Report } from './reconcile.ts';
import type { Profile } from './records.ts';

/** The first wins a tied vote. */
const ASSIGNORS: Record<AssignorName, Assignor> = { uniform: assignUniformly, range: assignRanges };

export type ConsumerDraft = Draft<ConsumerGroup>;

/** A restarted static member takes over its predecessor's partitions and target, with no rebalance. */
export function replaceMember(draft: ConsumerDraft, predecessor: Member, memberId: string): Member {
  const member = { ...predecessor, id: memberId, epoch: 0, previousEpoch: 0 };
  draft.write(
    ...draft.group.memberTombstones(predecessor.id),
    { kind: 'member', memberId, value: member.profile },
    targetRecord(memberId, draft.group.targets.get(predecessor.id) ?? []),
    progressRecord(memberId, member),
  );
  draft.step.events.push(`Member ${memberId} replaces ${predecessor.id}`);
  return member;
}

/** Stores what the member says of itself, and raises the group's epoch if need be. Returns whether it has resubscribed. */
export function subscribe(draft: ConsumerDraft, { id, profile: known }: Member, profile: Profile): boolean {
  const { group: before, step } = draft;
  const isNew = !before.members.has(id);
  const [oldRegex, regex] = [known.subscribedTopicRegex ?? '', profile.subscribedTopicRegex ?? ''];
  const hasNewNames = !areSameNames(known.subscribedTopicNames, profile.subscribedTopicNames);
  // A regular expression that is new to the group counts only once its topics are found.
  const hasNewMatches =
    regex !== oldRegex &&
    (regex === '' || before.regexTopics.has(regex) || !!before.regexTopics.get(oldRegex)?.length);
  let hasNewAssignor = false;
  if (isNew || hasNewNames || !isSameApartFromNames(known, profile)) {
    if (regex !== '' && !before.subscribedRegexes().has(regex)) compileRegex(regex, 'SubscribedTopicRegex');
    const assignor = electAssignor(before, step.settings);
    draft.write({ kind: 'member', memberId: id, value: profile });
    requireSmallProfiles(draft.group);
    draft.write(...draft.group.leftovers());
    hasNewAssignor = assignor !== electAssignor(draft.group, step.settings);
  }
  if (isNew) step.events.push(`Member ${id} joins`);
  if (hasNewNames || hasNewMatches) raiseEpoch(draft, `member ${id} subscribed`);
  else if (hasNewAssignor) raiseEpoch(draft, 'its members prefer another assignor');
  else followMetadata(draft);
  return hasNewNames || regex !== oldRegex;
}

/** Computes the target for the group's epoch, unless it has one, or had one too recently. */
export function assign(draft: ConsumerDraft): void {
  const { group, step } = draft;
  const { image } = step;
  if (!isTargetDue(draft)) return;
  const topics = assignableTopics(group.subscribedTopics(), image);
  const subscribers = Array.from(group.members.values(), (member) => ({
    id: member.id,
    instanceId: member.profile.instanceId,
    topicIds: [...group.topicIdsOf(member, image)],
    previous: group.targets.get(member.id) ?? new Set([]),
  }));
  const assignor = ASSIGNORS[electAssignor(group, step.settings)];
  for (const [memberId, target] of assignor(
    subscribers,
    new Map(topics.map(({ id, partitions }) => [id, partitions.length])),
  )) {
    const previous = group.targets.get(memberId);
    if (!previous || !haveSameKeys(previous, target)) draft.write(targetRecord(memberId, target));
  }
  completeTarget(draft);
}

export function reconcile(draft: ConsumerDraft, memberId: string, report: Report): Member {
  const member = draft.group.members.get(memberId);
  assert(member, 'a member subscribes before it is reconciled');
  const progress = nextProgress(draft.group, member, report, draft.step.image);
  if (!progress) return member;
  draft.write(progressRecord(memberId, progress));
  // Each revocation gets a whole rebalance timeout.
  draft.group.deadlines.clear(memberId, 'revocation');
  return { ...member, ...progress };
}

/** The one that most members ask for, or else the broker's first. */
export function electAssignor(
  { members }: ConsumerGroup,
  { consumer: { assignors } }: GroupSettings,
): AssignorName {
  const asked = Array.from(members.values(), ({ profile }) => profile.serverAssignor);
  let [winner, mostVotes] = [assignors[0] ?? 'uniform', 0];
  for (const name of Object.keys(ASSIGNORS) as AssignorName[]) {
    const votes = asked.filter((each) => each === name).length;
    if (votes > mostVotes && assignors.includes(name)) [winner, mostVotes] = [name, votes];
  }
  return winner;
}

function requireSmallProfiles(group: ConsumerGroup): void {
  const members = [...group.members.values()];
  requireWithinMemory(
    members.flatMap(({ id, profile }) => {
      const { instanceId, rackId, clientId, subscribedTopicRegex, subscribedTopicNames } = profile;
      return [id, instanceId, rackId, clientId, subscribedTopicRegex, ...subscribedTopicNames];
    }),
    sizeOfProtocols(
      members.flatMap(({ profile }) => profile.classicMemberMetadata?.supportedProtocols ?? []),
    ),
  );
}

function isSameApartFromNames(left: Profile, right: Profile): boolean {
  const { subscribedTopicNames, classicMemberMetadata: classic, ...plain } = left;
  const other = right.classicMemberMetadata;
  return (
    Object.entries(plain).every(([field, value]) => right[field as keyof Profile] === value) &&
    classic?.sessionTimeoutMs === other?.sessionTimeoutMs &&
    areSameProtocols(classic?.supportedProtocols ?? [], other?.supportedProtocols ?? [])
  );
}
