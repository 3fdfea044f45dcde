import type { ClusterImage } from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { MemberIdentity } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import type { EpochGroupType } from '../settings.ts';
import type { Context, Step } from '../transition.ts';
import { metadataHash } from './assignment.ts';
import { MemberDeadlines } from './member-deadlines.ts';

/** What a heartbeat gives in place of the member's epoch. */
export const HeartbeatEpoch = { JOIN: 0, LEAVE: -1, LEAVE_FOR_RESTART: -2 } as const;

export const EPOCH_GROUP_STATES = ['Empty', 'Assigning', 'Reconciling', 'Stable'] as const;

/** In the order of their codes. */
export const MEMBER_STATES = ['Stable', 'Unrevoked', 'Unreleased'] as const;

export interface EpochMember {
  readonly id: string;
  /** The epoch of the last target for which it has given up all that it had to. */
  readonly epoch: number;
  readonly previousEpoch: number;
  /** Unrevoked: it must give something up. Unreleased: it waits for another member to. */
  readonly state: (typeof MEMBER_STATES)[number];
  readonly profile: { readonly clientId: string; readonly instanceId?: string | null };
}

/** A static member that has left for a restart has given up all that it had to. */
export function isRevoking({ state, epoch }: EpochMember): boolean {
  return state === 'Unrevoked' && epoch !== HeartbeatEpoch.LEAVE_FOR_RESTART;
}

/** Each type of group has records of its own for the same things. */
interface RecordKinds {
  readonly groupEpoch: 'groupEpoch' | 'shareGroupEpoch' | 'streamsGroupEpoch';
  readonly targetEpoch: Extract<GroupRecord, { value: { assignmentEpoch: number } | null }>['kind'];
  /** In the order in which they are deleted. */
  readonly ofMember: readonly Extract<GroupRecord, { memberId: string }>['kind'][];
}

export type AnyEpochGroup = EpochGroup<EpochMember, unknown>;

/**
 * A group for which the coordinator assigns: a consumer, share or streams group. Three epochs follow one another, with
 * no barrier between them: the group's rises when its members or its topics change, the target assignment's when that
 * has been computed anew, and each member's as its heartbeats bring it to its target.
 *
 * Only `replay` changes it, apart from its deadlines.
 */
export abstract class EpochGroup<Member extends EpochMember, Target> {
  abstract readonly type: EpochGroupType;
  abstract readonly kinds: RecordKinds;
  readonly isStored = true;
  readonly retentionStartMs = 0;
  groupEpoch = 1;
  /** Of the subscribed topics, as they were at that epoch. */
  metadataHash = 0;
  targetEpoch = 1;
  /** The wall time at which the target was computed. Zero does not hold up the next. */
  targetTimestampMs = 0;
  members = new Map<string, Member>();
  targets = new Map<string, Target>();
  readonly deadlines = new MemberDeadlines();
  /** What follows from the subscriptions, kept so that a quiet heartbeat need not look at the other members. */
  derived: {
    topics?: ReadonlySet<string>;
    regexes?: ReadonlySet<string>;
    imageVersion?: number;
    hash?: number;
  } = {};

  get state(): string {
    if (this.members.size === 0) return 'Empty';
    if (this.groupEpoch > this.targetEpoch) return 'Assigning';
    return this.awaitedMembers().length > 0 ? 'Reconciling' : 'Stable';
  }

  get generation(): number {
    return this.groupEpoch;
  }

  get isInUse(): boolean {
    return this.members.size > 0;
  }

  isReconciled({ state, epoch }: Member): boolean {
    return state === 'Stable' && epoch === this.targetEpoch;
  }

  awaitedMembers(): string[] {
    return [...this.members.values()].filter((member) => !this.isReconciled(member)).map(({ id }) => id);
  }

  /** How every description of a group begins. */
  summary(groupId: string): {
    groupId: string;
    groupState: string;
    groupEpoch: number;
    assignmentEpoch: number;
  } {
    return {
      groupId,
      groupState: this.state,
      groupEpoch: this.groupEpoch,
      assignmentEpoch: this.targetEpoch,
    };
  }

  subscribedTopics(): ReadonlySet<string> {
    return (this.derived.topics ??= new Set(this.topicNames()));
  }

  /** Differs from `metadataHash` if the group needs a new assignment. */
  currentMetadataHash(image: ClusterImage): number {
    const { derived } = this;
    if (derived.imageVersion !== image.version) derived.hash = undefined;
    derived.imageVersion = image.version;
    return (derived.hash ??= this.hashTopics(image));
  }

  staticMember(instanceId: string): Member | undefined {
    for (const member of this.members.values()) if (member.profile.instanceId === instanceId) return member;
    return undefined;
  }

  /** The member that a request speaks for. Throws the KafkaError that refuses it. */
  identify({ memberId, groupInstanceId }: MemberIdentity): Member {
    const member = this.members.get(memberId);
    if (member && (groupInstanceId === null || groupInstanceId === member.profile.instanceId)) return member;
    if (groupInstanceId !== null && this.staticMember(groupInstanceId)) {
      throw new KafkaError(ErrorCode.FENCED_INSTANCE_ID, 'Another member has taken this instance id.');
    }
    const unknown = groupInstanceId === null ? 'member id' : 'instance id';
    throw new KafkaError(ErrorCode.UNKNOWN_MEMBER_ID, `The group has no member with this ${unknown}.`);
  }

  /** Its own session timeout, if it has one, and its time limit while it must give something up. */
  timeoutsOf(_member: Member): { sessionMs?: number | undefined; revocationMs?: number | undefined } {
    return {};
  }

  epochRecord(epoch: number, { image }: Context): GroupRecord {
    const value = { epoch, metadataHash: this.currentMetadataHash(image) };
    return { kind: this.kinds.groupEpoch, value } as GroupRecord;
  }

  memberTombstones(memberId: string): GroupRecord[] {
    return this.kinds.ofMember.map((kind) => ({ kind, memberId, value: null }));
  }

  /** The tombstones of what no member needs any more. */
  leftovers(): GroupRecord[] {
    return [];
  }

  /** The group's epoch goes last, and ends it. */
  tombstones(): GroupRecord[] {
    return [
      ...[...this.members.keys()].flatMap((memberId) => this.memberTombstones(memberId)),
      { kind: this.kinds.targetEpoch, value: null },
      ...this.ownTombstones(),
      { kind: this.kinds.groupEpoch, value: null },
    ];
  }

  /** Replaying records on the copy leaves this group as it is. The two have the same deadlines. */
  copy(): this {
    const copy = new (this.constructor as new () => this)();
    Object.assign(copy, this, { members: new Map(this.members), targets: new Map(this.targets) });
    return copy;
  }

  /** Each type adds its own records. Compaction may leave a member's in any order. */
  replay(record: GroupRecord): void {
    if (isOfKind(record, this.kinds.groupEpoch)) {
      this.groupEpoch = record.value?.epoch ?? 1;
      this.metadataHash = record.value?.metadataHash ?? 0;
    } else if (isOfKind(record, this.kinds.targetEpoch)) {
      this.targetEpoch = record.value?.assignmentEpoch ?? 1;
      this.targetTimestampMs = record.value?.assignmentTimestamp ?? 0;
    }
  }

  protected replayProfile(memberId: string, fields: Partial<Member> | null): void {
    if (fields)
      this.members.set(memberId, { ...(this.members.get(memberId) ?? this.newMember(memberId)), ...fields });
    else this.members.delete(memberId);
    this.derived = {};
  }

  protected replayProgress(memberId: string, fields: Partial<Member> | null): void {
    const known = this.members.get(memberId);
    if (fields) this.members.set(memberId, { ...(known ?? this.newMember(memberId)), ...fields });
    else if (known) this.members.set(memberId, { ...this.newMember(memberId), profile: known.profile });
  }

  protected replayTarget(memberId: string, target: Target | null): void {
    if (target === null) this.targets.delete(memberId);
    else this.targets.set(memberId, target);
  }

  /** For the records that only this type has. */
  protected ownTombstones(): GroupRecord[] {
    return [];
  }

  protected hashTopics(image: ClusterImage): number {
    return metadataHash(this.subscribedTopics(), image);
  }

  protected abstract newMember(id: string): Member;

  /** May name a topic twice. */
  protected abstract topicNames(): readonly string[];
}

function isOfKind<Kind extends GroupRecord['kind']>(
  record: GroupRecord,
  kind: Kind,
): record is Extract<GroupRecord, { kind: Kind }> {
  return record.kind === kind;
}

/**
 * A group as it will be once the records written so far are in the log. Each step of a transition can thus build on
 * the one before, and a transition that throws, or whose records are refused, has changed nothing.
 */
export class Draft<Group extends AnyEpochGroup> {
  readonly step: Step;
  readonly #original: Group;
  #group: Group;

  constructor(group: Group, step: Step) {
    this.step = step;
    this.#original = this.#group = group;
  }

  get group(): Group {
    return this.#group;
  }

  write(...records: GroupRecord[]): void {
    if (this.#group === this.#original) this.#group = this.#original.copy();
    for (const record of records) this.#group.replay(record);
    this.step.records.push(...records);
  }
}

/**
 * Fences a member that names another epoch than its own. The epoch before passes if the member holds nothing but
 * what it should, since it may only have missed a reply.
 */
export function requireMemberEpoch(member: EpochMember, epoch: number, holdsOnlyItsOwn: () => boolean): void {
  if (epoch === member.epoch || epoch === HeartbeatEpoch.JOIN) return;
  if (epoch < member.epoch && epoch === member.previousEpoch && holdsOnlyItsOwn()) return;
  throw new KafkaError(
    ErrorCode.FENCED_MEMBER_EPOCH,
    `The member has the epoch ${member.epoch}, not ${epoch}. It must abandon all its partitions and rejoin.`,
  );
}
