import type { ClusterImage } from '@odradek/metadata';
import { CONSUMER_PROTOCOL_TYPE, ErrorCode } from '@odradek/protocol';
import { copyProtocols } from '../classic/member.ts';
import { assignableTopics, type Assignment, partitionKey, toAssignment } from '../epochs/assignment.ts';
import { type AnyEpochGroup, EpochGroup, isRevoking } from '../epochs/epoch-group.ts';
import { admitFetch, isCommitCurrent } from '../epochs/offset-rights.ts';
import type { Commit, Membership } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import { isClassic, type Member, newMember, restoreProgress } from './member.ts';

/** A group of the consumer protocol (KIP-848). During a migration, some members speak the classic one. */
export class ConsumerGroup extends EpochGroup<Member, Assignment> implements Membership {
  readonly type = 'consumer';
  readonly protocolType = CONSUMER_PROTOCOL_TYPE;
  readonly kinds = {
    groupEpoch: 'groupEpoch',
    targetEpoch: 'targetEpoch',
    ofMember: ['progress', 'target', 'member'],
  } as const;
  /** The topics that each regular expression has been found to match. */
  regexTopics: ReadonlyMap<string, readonly string[]> = new Map();

  override replay(record: GroupRecord): void {
    super.replay(record);
    switch (record.kind) {
      case 'member': {
        const { memberId, value } = record;
        const classic = value?.classicMemberMetadata;
        const classicMemberMetadata = classic
          ? { ...classic, supportedProtocols: copyProtocols(classic.supportedProtocols) }
          : null;
        this.replayProfile(memberId, value && { profile: { ...value, classicMemberMetadata } });
        break;
      }
      case 'target':
        this.replayTarget(record.memberId, record.value && toAssignment(record.value.topicPartitions));
        break;
      case 'progress':
        this.replayProgress(record.memberId, record.value && restoreProgress(record.value));
        break;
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

  override leftovers(): GroupRecord[] {
    const subscribed = this.subscribedRegexes();
    return [...this.regexTopics.keys()].filter((regex) => !subscribed.has(regex)).map(regexTombstone);
  }

  override timeoutsOf(member: Member): ReturnType<AnyEpochGroup['timeoutsOf']> {
    const { profile } = member;
    if (isClassic(member)) return { sessionMs: profile.classicMemberMetadata?.sessionTimeoutMs };
    return isRevoking(member) ? { revocationMs: profile.rebalanceTimeoutMs } : {};
  }

  /** May name a topic twice. */
  topicsOf({ profile }: Member): readonly string[] {
    const matched = this.regexTopics.get(profile.subscribedTopicRegex ?? '');
    return matched ? [...profile.subscribedTopicNames, ...matched] : profile.subscribedTopicNames;
  }

  topicIdsOf(member: Member, image: ClusterImage): Set<string> {
    return new Set(assignableTopics(this.topicsOf(member), image).map(({ id }) => id));
  }

  subscribedRegexes(): ReadonlySet<string> {
    return (this.derived.regexes ??= new Set(
      Array.from(this.members.values(), ({ profile }) => profile.subscribedTopicRegex ?? '').filter(Boolean),
    ));
  }

  admitCommit(commit: Commit): ErrorCode {
    const member = this.members.get(commit.memberId);
    if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
    if (!commit.knowsMemberEpochs && !isClassic(member)) return ErrorCode.UNSUPPORTED_VERSION;
    const isCurrent = isCommitCurrent(member, commit, ({ topicId, partition }) => {
      const key = partitionKey(topicId, partition);
      return member.assigned.get(key) ?? member.revoking.get(key);
    });
    return isCurrent ? ErrorCode.NONE : staleEpochError(member);
  }

  admitFetch(memberId: string | null, epoch: number): ErrorCode {
    return admitFetch(this.members, memberId, epoch, staleEpochError);
  }

  protected override ownTombstones(): GroupRecord[] {
    return Array.from(this.regexTopics.keys(), regexTombstone);
  }

  protected override newMember(id: string): Member {
    return newMember(id);
  }

  protected override topicNames(): string[] {
    return [...this.members.values()].flatMap((member) => this.topicsOf(member));
  }
}

function regexTombstone(regularExpression: string): GroupRecord {
  return { kind: 'regex', regularExpression, value: null };
}

function staleEpochError(member: Member): ErrorCode {
  return isClassic(member) ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH;
}
