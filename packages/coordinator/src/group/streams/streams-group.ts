import type { ClusterImage } from '@odradek/metadata';
import { ErrorCode, inputsOf, topicsOfTopology } from '@odradek/protocol';
import { assignableTopics, metadataHash } from '../epochs/assignment.ts';
import { type AnyEpochGroup, EPOCH_GROUP_STATES, EpochGroup, isRevoking } from '../epochs/epoch-group.ts';
import { admitFetch, isCommitCurrent } from '../epochs/offset-rights.ts';
import type { Commit, Membership } from '../membership.ts';
import type { GroupRecord } from '../records.ts';
import { streamsConfigOf } from '../settings.ts';
import type { Context } from '../transition.ts';
import { type Directory, directoryOf } from './directory.ts';
import { newStreamsMember, restoreProgress, type StreamsMember } from './member.ts';
import { Notes } from './notes.ts';
import type { Topology } from './records.ts';
import { taskKey, type Tasks, toTasks } from './tasks.ts';
import { type Plan, planTopology } from './topology.ts';

export const STREAMS_GROUP_STATES = [...EPOCH_GROUP_STATES, 'NotReady'] as const;

const NO_TOPOLOGY: Topology = { epoch: -1, subtopologies: [] };

/** What an assignment depends on, beside the members and the topics. */
interface Conditions {
  readonly validatedTopologyEpoch: number;
  readonly lastAssignmentConfigs: { key: string; value: string }[] | null;
}

/** The threads of a Kafka Streams application (KIP-1071). They are assigned tasks, where consumers get partitions. */
export class StreamsGroup extends EpochGroup<StreamsMember, Tasks> implements Membership {
  readonly type = 'streams';
  readonly protocolType = 'streams';
  readonly kinds = {
    groupEpoch: 'streamsGroupEpoch',
    targetEpoch: 'streamsTargetEpoch',
    ofMember: ['streamsProgress', 'streamsTarget', 'streamsMember'],
  } as const;
  /** The first member brings it, and it stays until the group is deleted. */
  topology = NO_TOPOLOGY;
  /** As they were at the group's epoch. */
  conditions: Conditions = { validatedTopologyEpoch: -1, lastAssignmentConfigs: null };
  readonly notes = new Notes();
  /** Each is for one state of the topics. */
  cached: { plan?: [hash: number, Plan]; directory?: [hash: number, Directory] } = {};

  get hasTopology(): boolean {
    return this.topology !== NO_TOPOLOGY;
  }

  /** Whether the topics fitted the topology at the group's epoch. */
  get isReady(): boolean {
    return this.conditions.validatedTopologyEpoch === this.topology.epoch;
  }

  override get state(): string {
    return this.isReady || !this.isInUse ? super.state : 'NotReady';
  }

  override replay(record: GroupRecord): void {
    super.replay(record);
    this.cached = record.kind === 'streamsTopology' || !this.cached.plan ? {} : { plan: this.cached.plan };
    switch (record.kind) {
      case 'streamsGroupEpoch': {
        const { validatedTopologyEpoch = -1, lastAssignmentConfigs = null } = record.value ?? {};
        this.conditions = { validatedTopologyEpoch, lastAssignmentConfigs };
        break;
      }
      case 'streamsTopology':
        this.topology = record.value ?? NO_TOPOLOGY;
        this.derived = {};
        break;
      case 'streamsMember':
        this.replayProfile(record.memberId, record.value && { profile: record.value });
        break;
      case 'streamsTarget':
        this.replayTarget(record.memberId, record.value && toTasks(record.value));
        break;
      case 'streamsProgress':
        this.replayProgress(record.memberId, record.value && restoreProgress(record.value));
        break;
      default:
    }
  }

  plan(image: ClusterImage): Plan {
    const hash = this.currentMetadataHash(image);
    if (this.cached.plan?.[0] !== hash)
      this.cached.plan = [hash, planTopology(this.topology, partitionCounts(image))];
    return this.cached.plan[1];
  }

  directory(image: ClusterImage): Directory {
    const hash = this.currentMetadataHash(image);
    if (this.cached.directory?.[0] !== hash)
      this.cached.directory = [
        hash,
        directoryOf([...this.members.values()], this.topology, partitionCounts(image)),
      ];
    return this.cached.directory[1];
  }

  /** They differ from `conditions` if the group needs a new assignment. */
  currentConditions(context: Context): Conditions {
    const { standbyReplicas, rackAwareTags } = streamsConfigOf(context);
    const tags =
      rackAwareTags.length > 0 ? [{ key: 'rack.aware.assignment.tags', value: rackAwareTags.join() }] : [];
    return {
      validatedTopologyEpoch: this.plan(context.image).obstacle ? -1 : this.topology.epoch,
      lastAssignmentConfigs: [{ key: 'num.standby.replicas', value: String(standbyReplicas) }, ...tags],
    };
  }

  override epochRecord(epoch: number, context: Context): GroupRecord {
    const value = {
      epoch,
      metadataHash: this.currentMetadataHash(context.image),
      ...this.currentConditions(context),
    };
    return { kind: 'streamsGroupEpoch', value };
  }

  override timeoutsOf(member: StreamsMember): ReturnType<AnyEpochGroup['timeoutsOf']> {
    return isRevoking(member) ? { revocationMs: member.profile.rebalanceTimeoutMs } : {};
  }

  admitCommit(commit: Commit): ErrorCode {
    const member = this.members.get(commit.memberId);
    if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
    if (!commit.knowsMemberEpochs) return ErrorCode.UNSUPPORTED_VERSION;
    let readers: Map<string, string> | undefined;
    const isCurrent = isCommitCurrent(member, commit, ({ topic, partition }) => {
      readers ??= new Map(
        this.topology.subtopologies.flatMap((each) =>
          inputsOf(each).map((name) => [name, each.subtopologyId]),
        ),
      );
      const reader = readers.get(topic);
      if (reader === undefined) return undefined;
      const key = taskKey(reader, partition);
      return member.assigned.active.get(key) ?? member.revoking.active.get(key);
    });
    return isCurrent ? ErrorCode.NONE : ErrorCode.STALE_MEMBER_EPOCH;
  }

  admitFetch(memberId: string | null, epoch: number): ErrorCode {
    return admitFetch(this.members, memberId, epoch);
  }

  protected override ownTombstones(): GroupRecord[] {
    return [{ kind: 'streamsTopology', value: null }];
  }

  protected override hashTopics(image: ClusterImage): number {
    return metadataHash(topicsOfTopology(this.topology), image);
  }

  protected override newMember(id: string): StreamsMember {
    return newStreamsMember(id);
  }

  protected override topicNames(): string[] {
    return this.isInUse ? this.topology.subtopologies.flatMap(inputsOf) : [];
  }
}

function partitionCounts(image: ClusterImage): (topic: string) => number | undefined {
  return (topic) => assignableTopics([topic], image)[0]?.partitions.length;
}
