import type { ClusterImage } from '@odradek/metadata';
import { CONSUMER_PROTOCOL_TYPE, ErrorCode, KafkaError } from '@odradek/protocol';
import { copyProtocols } from '../classic/member.ts';
import {
  assignableTopics,
  type Assignment,
  metadataHash,
  partitionKey,
  toAssignment,
} from '../epochs/assignment.ts';
import { EpochGroup } from '../epochs/epoch-group.ts';
import type { Commit, MemberIdentity, Membership } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import {
  isClassic,
  type Member,
  memberTombstones,
  newMember,
  NO_PROGRESS,
  restoreProgress,
} from './member.ts';

/** A group of the consumer protocol (KIP-848). During a migration, some members speak the classic one. */
export class ConsumerGroup extends EpochGroup<Member, Assignment> implements Membership {
  readonly type = 'consumer';
  readonly protocolType = CONSUMER_PROTOCOL_TYPE;
  readonly isStored = true;
  readonly retentionStartMs = 0;
  /** The topics that each regular expression has been found to match. */
  regexTopics: ReadonlyMap<string, readonly string[]> = new Map();
  /** What follows from the subscriptions, kept so that a quiet heartbeat need not look at the other members. */
  derived: {
    topics?: ReadonlySet<string>;
    regexes?: ReadonlySet<string>;
    imageVersion?: number;
    hash?: number;
  } = {};

  get generation(): number {
    return this.groupEpoch;
  }

  /** Compaction may leave a member's records in any order. */
  replay(record: GroupRecord): void {
    const memberOf = (id: string): Member => this.members.get(id) ?? newMember(id);
    switch (record.kind) {
      case 'groupEpoch':
        this.groupEpoch = record.value?.epoch ?? 1;
        this.metadataHash = record.value?.metadataHash ?? 0;
        break;
      case 'targetEpoch':
        this.targetEpoch = record.value?.assignmentEpoch ?? 1;
        this.targetTimestampMs = record.value?.assignmentTimestamp ?? 0;
        break;
      case 'member': {
        const { memberId, value } = record;
        const classic = value?.classicMemberMetadata;
        const classicMemberMetadata = classic
          ? { ...classic, supportedProtocols: copyProtocols(classic.supportedProtocols) }
          : null;
        if (value)
          this.members.set(memberId, { ...memberOf(memberId), profile: { ...value, classicMemberMetadata } });
        else this.members.delete(memberId);
        this.derived = {};
        break;
      }
      case 'target':
        if (record.value) this.targets.set(record.memberId, toAssignment(record.value.topicPartitions));
        else this.targets.delete(record.memberId);
        break;
      case 'progress': {
        const { memberId, value } = record;
        if (!value && !this.members.has(memberId)) break;
        this.members.set(memberId, {
          ...memberOf(memberId),
          ...(value ? restoreProgress(value) : NO_PROGRESS),
        });
        break;
      }
      case 'regex': {
        const regexTopics = new Map(this.regexTopics);
        if (record.value) regexTopics.set(record.regularExpression, record.value.topics);
        else regexTopics.delete(record.regularExpression);
        this.regexTopics = regexTopics;
        this.derived = {};
        break;
      }
      default:
    }
  }

  /** The group's epoch goes last, and ends it. */
  tombstones(): GroupRecord[] {
    return [
      ...[...this.members.keys()].flatMap(memberTombstones),
      { kind: 'targetEpoch', value: null },
      ...Array.from(this.regexTopics.keys(), regexTombstone),
      { kind: 'groupEpoch', value: null },
    ];
  }

  /** May name a topic twice. */
  topicsOf({ profile }: Member): readonly string[] {
    const matched = this.regexTopics.get(profile.subscribedTopicRegex ?? '');
    return matched ? [...profile.subscribedTopicNames, ...matched] : profile.subscribedTopicNames;
  }

  topicIdsOf(member: Member, image: ClusterImage): Set<string> {
    return new Set(assignableTopics(this.topicsOf(member), image).map(({ id }) => id));
  }

  subscribedTopics(): ReadonlySet<string> {
    return (this.derived.topics ??= new Set(
      [...this.members.values()].flatMap((member) => this.topicsOf(member)),
    ));
  }

  subscribedRegexes(): ReadonlySet<string> {
    return (this.derived.regexes ??= new Set(
      Array.from(this.members.values(), ({ profile }) => profile.subscribedTopicRegex ?? '').filter(Boolean),
    ));
  }

  /** Differs from `metadataHash` if the group needs a new assignment. */
  currentMetadataHash(image: ClusterImage): number {
    const { derived } = this;
    if (derived.imageVersion !== image.version) derived.hash = undefined;
    derived.imageVersion = image.version;
    return (derived.hash ??= metadataHash(this.subscribedTopics(), image));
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

  /**
   * A commit can cross with the heartbeat that raises its member's epoch. So an older epoch will do for the
   * partitions that the member has held ever since (KIP-1251).
   */
  admitCommit({ memberId, generationOrEpoch: epoch, partitions, knowsMemberEpochs }: Commit): ErrorCode {
    const member = this.members.get(memberId);
    if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
    if (!knowsMemberEpochs && !isClassic(member)) return ErrorCode.UNSUPPORTED_VERSION;
    if (epoch === member.epoch) return ErrorCode.NONE;
    const hasHeldAll = partitions.every(({ topicId, partition }) => {
      const key = partitionKey(topicId, partition);
      return (member.assigned.get(key) ?? member.revoking.get(key) ?? Infinity) <= epoch;
    });
    return epoch < member.epoch && hasHeldAll ? ErrorCode.NONE : staleEpochError(member);
  }

  /** A tool names no member. A member must be up to date, or it might start on a partition that it has lost. */
  admitFetch(memberId: string | null, epoch: number): ErrorCode {
    if (memberId === null && epoch < 0) return ErrorCode.NONE;
    const member = memberId === null ? undefined : this.members.get(memberId);
    if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
    return epoch === member.epoch ? ErrorCode.NONE : staleEpochError(member);
  }
}

export function regexTombstone(regularExpression: string): GroupRecord {
  return { kind: 'regex', regularExpression, value: null };
}

function staleEpochError(member: Member): ErrorCode {
  return isClassic(member) ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH;
}
