import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { GroupRecord } from '../records.ts';
import type { Step } from '../transition.ts';
import { MemberDeadlines } from './member-deadlines.ts';

/** What a heartbeat gives in place of the member's epoch. */
export const HeartbeatEpoch = { JOIN: 0, LEAVE: -1, LEAVE_FOR_RESTART: -2 } as const;

export const EPOCH_GROUP_STATES = ['Empty', 'Assigning', 'Reconciling', 'Stable'] as const;

export interface EpochMember {
  readonly id: string;
  /** The epoch of the last target for which it has given up all that it had to. */
  readonly epoch: number;
  readonly previousEpoch: number;
  /** Unrevoked: it must give something up. Unreleased: it waits for another member to. */
  readonly state: 'Stable' | 'Unrevoked' | 'Unreleased';
}

/**
 * A group for which the coordinator assigns (KIP-848). Three epochs follow one another, with no barrier between
 * them: the group's rises when its members or its topics change, the target assignment's when that has been computed
 * anew, and each member's as its heartbeats bring it to its target.
 *
 * Only `replay` changes it, apart from its deadlines.
 */
export abstract class EpochGroup<Member extends EpochMember, Target> {
  groupEpoch = 1;
  /** Of the subscribed topics, as they were at that epoch. */
  metadataHash = 0;
  targetEpoch = 1;
  /** The wall time at which the target was computed. Zero does not hold up the next. */
  targetTimestampMs = 0;
  members = new Map<string, Member>();
  targets = new Map<string, Target>();
  readonly deadlines = new MemberDeadlines();

  get state(): (typeof EPOCH_GROUP_STATES)[number] {
    if (this.members.size === 0) return 'Empty';
    if (this.groupEpoch > this.targetEpoch) return 'Assigning';
    return this.awaitedMembers().length > 0 ? 'Reconciling' : 'Stable';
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

  /** The interval lets members that start together share one assignment. A clock that was set back does not extend it. */
  isTargetDue(timestampMs: number, intervalMs: number): boolean {
    if (this.groupEpoch <= this.targetEpoch) return false;
    return this.targetTimestampMs === 0 || Math.abs(timestampMs - this.targetTimestampMs) >= intervalMs;
  }

  /** Replaying records on the copy leaves this group as it is. The two have the same deadlines. */
  copy(): this {
    const copy = new (this.constructor as new () => this)();
    Object.assign(copy, this, { members: new Map(this.members), targets: new Map(this.targets) });
    return copy;
  }

  abstract replay(record: GroupRecord): void;
}

/**
 * A group as it will be once the records written so far are in the log. Each step of a transition can thus build on
 * the one before, and a transition that throws, or whose records are refused, has changed nothing.
 */
export class Draft<Group extends EpochGroup<EpochMember, unknown>> {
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
